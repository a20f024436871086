package install

import (
	"fmt"
	"strings"

	"github.com/tablebroker/tablebroker/internal/migration"
	"github.com/tablebroker/tablebroker/internal/tsql"
)

// Script returns a script that does what [Release.Install] does. It leaves out
// the migrations up to version from, and refuses a database that lacks them.
func (r *Release) Script(from int) (string, error) {
	latest := r.tables.Latest()
	if from < 0 || from > latest {
		return "", fmt.Errorf("there is no schema version %d to upgrade from: the latest is %d", from, latest)
	}
	var steps strings.Builder
	steps.WriteString(refuseOldLevelSQL + refuseForeignSchemaSQL + createSchemaSQL + r.refuseNewerSQL())
	purpose := fmt.Sprintf("Installs Tablebroker's schema version %d in the current database, or upgrades to it.", latest)
	if from > 0 {
		purpose = fmt.Sprintf("Upgrades Tablebroker in the current database from schema version %d to %d.", from, latest)
		fmt.Fprintf(&steps, "IF NOT %s\n    THROW 50000, N'This script upgrades from schema version %d, which this database has not reached. "+
			"Run the full install script. Nothing was changed.', 1;\n", hasVersion(from), from)
	}
	steps.WriteString("\n-- Drop the modules that are no longer shipped.\n" + r.clearWaySQL(r.modules))
	for _, step := range r.tables.Steps {
		if step.Version > from {
			steps.WriteString(migrationSQL(step))
		}
	}
	steps.WriteString("\nDECLARE @Verb nvarchar(max) = " + verbSQL + ", @Definition nvarchar(max);\n")
	for _, m := range r.modules {
		fmt.Fprintf(&steps, "\n-- %s\nSET @Definition = %s + @Verb + %s;\n", m.file, tsql.QuoteString(m.header), tsql.QuoteString(m.body))
		if other := m.babelfish; other != nil {
			fmt.Fprintf(&steps, "IF %s\n    SET @Definition = %s + @Verb + %s;\n", onBabelfish, tsql.QuoteString(other.header), tsql.QuoteString(other.body))
		}
		steps.WriteString("EXEC (@Definition);\n")
	}
	steps.WriteString("\n" + restoreGrantsSQL + hookSQL("_AfterInstall"))
	return script(purpose, atomically(steps.String())), nil
}

func hasVersion(version int) string {
	return fmt.Sprintf("EXISTS (SELECT 1 FROM %s WHERE version >= %d)", versionTable, version)
}

func migrationSQL(step migration.Step) string {
	var text strings.Builder
	fmt.Fprintf(&text, "\n-- %s\nIF NOT %s\nBEGIN\n", step.Name, hasVersion(step.Version))
	for _, batch := range step.Batches {
		text.WriteString(strings.Repeat("EXEC ("+tsql.QuoteString(batch.Text)+");\n", batch.Repeat))
	}
	return text.String() + versionTable.WriteSQL(migration.State{Version: step.Version}) + "\nEND;\n"
}

// atomically makes one batch, because SSMS and sqlcmd go on to the next batch after an error.
func atomically(steps string) string {
	return "BEGIN TRY\n" + beginSQL + steps + `COMMIT TRANSACTION;
END TRY
BEGIN CATCH
    IF @@TRANCOUNT > 0
        ROLLBACK TRANSACTION;
    THROW;
END CATCH;
`
}

// script sets the options in a batch of their own, since QUOTED_IDENTIFIER counts when a batch is parsed.
func script(purpose, batch string) string {
	return "-- " + purpose + "\n-- It is safe to repeat, and changes everything or nothing. Run it in SSMS, or with sqlcmd -b -i.\n" +
		migration.Settings + "\nGO\n" + batch + "GO\n"
}
