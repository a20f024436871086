package inspect

import (
	"context"
	"database/sql"

	"github.com/tablebroker/tablebroker/internal/sqlerror"
	"github.com/tablebroker/tablebroker/internal/tsql"
	brokersql "github.com/tablebroker/tablebroker/sql"
)

const fault = "FAULT"

// Finding is a row from broker.Diagnose.
type Finding struct {
	Severity string
	Finding  string
	Subject  Text
	Problem  Text
	Fix      Text
}

func (f Finding) IsFault() bool { return f.Severity == fault }

// CountFaults returns how many of the findings are more than warnings.
func CountFaults(findings []Finding) (faults int) {
	for _, finding := range findings {
		if finding.IsFault() {
			faults++
		}
	}
	return faults
}

// Diagnose calls broker.Diagnose. If this login cannot, that is the finding.
func (d *Database) Diagnose(ctx context.Context) ([]Finding, error) {
	findings, err := rows[Finding](ctx, d, "broker.Diagnose", sql.Named("SchemaVersion", brokersql.SchemaVersion()))
	if _, refused := sqlerror.Cause(err); !refused {
		return findings, err
	}
	access, accessErr := row[struct {
		UserName            string
		IsInstalled, CanRun bool
	}](ctx, d, "this login", `SELECT USER_NAME() AS UserName, CASE WHEN SCHEMA_ID(N'broker') IS NULL THEN 0 ELSE 1 END AS IsInstalled,
		COALESCE(HAS_PERMS_BY_NAME(N'broker.Diagnose', N'OBJECT', N'EXECUTE'), 0) AS CanRun`)
	switch {
	case accessErr != nil || access.CanRun:
		return nil, err
	case !access.IsInstalled:
		return []Finding{{fault, "NOT_INSTALLED", Text(d.Name), "The broker is not installed in this database.",
			`-- Run "activator install", or the T-SQL that "activator script" prints.`}}, nil
	}
	return []Finding{{fault, "MISSING_PERMISSION", Text(access.UserName), "This user may not run broker.Diagnose, so it cannot run the activator either.",
		Text("ALTER ROLE broker_activator ADD MEMBER " + tsql.QuoteName(access.UserName) + ";")}}, nil
}
