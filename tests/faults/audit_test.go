//go:build unix

package faults_test

import (
	"regexp"
	"strconv"
	"time"

	"github.com/stretchr/testify/require"
)

// audit reads what became of every message sent so far, and checks it.
func (r *harness) audit(startBound time.Duration) findings {
	return check(observations{
		sent: r.sender.getBatches(), errored: r.getErroredMessages(), outages: r.outages,
		ledger: rows[call](r, `SELECT Serial, COALESCE(Entered, Step) AS Entered, Step, StartedAt FROM dbo.Ledger`),
	}, startBound)
}

// serialInBody also finds the number in an asynchronous call's arguments.
var serialInBody = regexp.MustCompile(`\d+`)

func (r *harness) getErroredMessages() (errored []erroredMessage) {
	type erroredRow struct {
		Body, Reason string
		ErrorNumber  int
		ErroredAt    time.Time
	}
	for _, row := range rows[erroredRow](r, `SELECT COALESCE(m.Body, N'') AS Body, e.ErrorMessage AS Reason, e.ErrorNumber, e.ErroredAt
		FROM broker._Errored AS e WITH (READPAST, READCOMMITTEDLOCK) JOIN broker._Messages AS m WITH (NOLOCK) ON m.MessageId = e.MessageId`) {
		serial, err := strconv.Atoi(serialInBody.FindString(row.Body))
		require.NoError(r.t, err, "a message that the suite did not send is errored: %s", row.Reason)
		errored = append(errored, erroredMessage{serial, row.ErrorNumber, row.Reason, row.ErroredAt})
	}
	return errored
}

// countLeftoverRows counts, for each table that traffic writes, the rows that are not an errored message's.
func (r *harness) countLeftoverRows(errored int) map[string]int {
	left := map[string]int{}
	for table, expected := range map[string]int{
		"_Messages": errored, "_Errored": errored, "_PartitionWatermarks": 0, "_Leases": 0, "_Readers": 0, "_Activators": 0,
		"_ActivatorQueues": 0, "_Endpoints": 0, "_Timers": 0, "_Locks": 0, "_DeduplicationKeys": 0, "_ReceivedMessages": 0,
	} {
		if extra := r.count("SELECT COUNT(*) FROM broker."+table) - expected; extra != 0 {
			left[table] = extra
		}
	}
	return left
}
