package schedule

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTicks(t *testing.T) {
	const layout = "2006-01-02 15:04 -0700"
	for name, c := range map[string]struct {
		expression, zone string
		ticks            []string // The first is where to start.
	}{
		"a skipped time ticks at the change": {"30 2 * * *", "America/New_York", []string{"2027-03-13 02:30 -0500", "2027-03-14 03:00 -0400", "2027-03-15 02:30 -0400"}},
		"several skipped times tick once":    {"*/20 2 * * *", "Europe/Berlin", []string{"2027-03-27 02:40 +0100", "2027-03-28 03:00 +0200", "2027-03-29 02:00 +0200"}},
		"a repeated time ticks once":         {"30 1 * * *", "America/New_York", []string{"2027-11-06 01:30 -0400", "2027-11-07 01:30 -0400", "2027-11-08 01:30 -0500"}},
		"from inside the repeat":             {"30 1 * * *", "America/New_York", []string{"2027-11-07 01:10 -0500", "2027-11-08 01:30 -0500"}},
		"every hour goes through a repeat":   {"30 * * * *", "America/New_York", []string{"2027-11-07 00:30 -0400", "2027-11-07 01:30 -0400", "2027-11-07 01:30 -0500"}},
		"every hour goes through a gap":      {"30 * * * *", "America/New_York", []string{"2027-03-14 01:30 -0500", "2027-03-14 03:30 -0400"}},
		"a midnight that is skipped":         {"@Daily", "America/Sao_Paulo", []string{"2018-11-03 00:00 -0300", "2018-11-04 01:00 -0200", "2018-11-05 00:00 -0200"}},
		"a change of half an hour":           {"15 2 * * *", "Australia/Lord_Howe", []string{"2027-10-02 02:15 +1030", "2027-10-03 02:30 +1100", "2027-10-04 02:15 +1100"}},
		"the last day of the month":          {"0 0 L * *", "Asia/Kathmandu", []string{"2028-01-31 00:00 +0545", "2028-02-29 00:00 +0545"}},
		"a day or a weekday":                 {"0 0 5 * 7", "UTC", []string{"2027-01-01 00:00 +0000", "2027-01-03 00:00 +0000", "2027-01-05 00:00 +0000"}},
		"a stepped day and a weekday":        {"0 0 */2 * MON", "UTC", []string{"2027-01-01 00:00 +0000", "2027-01-11 00:00 +0000", "2027-01-25 00:00 +0000"}},
		"a weekday step ends on Saturday":    {"0 0 * * 1/2", "UTC", []string{"2027-01-01 00:00 +0000", "2027-01-04 00:00 +0000", "2027-01-06 00:00 +0000"}},
		"a step of 60 minutes":               {"*/60 * * * *", "UTC", []string{"2027-01-01 00:00 +0000", "2027-01-01 01:00 +0000"}},
		"a step of 24 hours":                 {"0 */24 * * *", "UTC", []string{"2027-01-01 00:00 +0000", "2027-01-02 00:00 +0000"}},
		"working hours":                      {"0 8-17 * * MON-FRI", "UTC", []string{"2027-01-01 17:00 +0000", "2027-01-04 08:00 +0000"}},
		"a week starts on Sunday":            {"@weekly", "UTC", []string{"2027-01-01 00:00 +0000", "2027-01-03 00:00 +0000"}},
		"the second Tuesday":                 {"0 0 * * tue#2", "UTC", []string{"2027-01-01 00:00 +0000", "2027-01-12 00:00 +0000"}},
		"a leap day past a century":          {"0 0 29 2 *", "Europe/London", []string{"2096-02-29 00:00 +0000", "2104-02-29 00:00 +0000"}},
	} {
		t.Run(name, func(t *testing.T) {
			calendar, err := parseCalendar(c.expression, c.zone)
			require.NoError(t, err)
			at, err := time.Parse(layout, c.ticks[0])
			require.NoError(t, err)
			for _, expected := range c.ticks[1:] {
				at = calendar.next(at)
				assert.Equal(t, expected, at.In(calendar.zone).Format(layout))
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	for _, bad := range [][2]string{
		{"@every 5m", "UTC"}, {"TZ=UTC 0 0 * * *", "UTC"}, {"* * *", "UTC"}, {"*/0 * * * *", "UTC"}, {"0 24 * * *", "UTC"}, {", * * * *", "UTC"},
		{"@every_aligned 5m", "UTC"}, {"@daily", "Local"}, {"@daily", "localtime"}, {"@daily", "Mars/Olympus"},
	} {
		_, _, err := reading{expression: bad[0], zoneName: bad[1], now: time.Unix(1e9, 0)}.ticks()
		assert.Error(t, err, bad)
	}
}

func TestDailyTimeTicksOnceADayAndLatestAgrees(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, zone := range []string{"America/New_York", "Europe/Dublin", "Australia/Lord_Howe", "America/Santiago", "Africa/Casablanca"} {
		for hour := range 4 {
			calendar, err := parseCalendar(fmt.Sprintf("%d %d * * *", random.IntN(60), hour), zone)
			require.NoError(t, err)
			start := time.Date(2026+random.IntN(20), time.January, 1, 12, 0, 0, 0, calendar.zone)
			at := start
			for day := 1; day <= 400; day++ {
				previous := at
				at = calendar.next(at)
				require.Equal(t, start.AddDate(0, 0, day).YearDay(), at.In(calendar.zone).YearDay(), "%s %s", zone, at)
				if day > 1 && random.IntN(20) == 0 {
					require.Equal(t, at, calendar.latest(start, at))
					require.Equal(t, previous, calendar.latest(start, at.Add(-time.Millisecond)))
					require.Zero(t, calendar.latest(at, at.Add(time.Hour)))
				}
			}
		}
	}
}

func FuzzTicks(f *testing.F) {
	f.Add("*/5 1-3 L * MON#2", int32(1_800_000_000))
	f.Fuzz(func(t *testing.T, expression string, seconds int32) {
		now := time.Unix(int64(seconds), 0)
		r := reading{expression: expression, zoneName: "Europe/Berlin", settledUntil: now.AddDate(-1, 0, 0), now: now}
		if latest, next, err := r.ticks(); err == nil {
			require.True(t, next.After(now) && !latest.After(now))
		}
	})
}
