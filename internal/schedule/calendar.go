package schedule

import (
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // Windows and small containers have no zone files.

	cron "github.com/netresearch/go-cron"
)

const (
	everyHour = 1<<24 - 1
	// horizonYears covers the longest wait for a 29 February, or for a fifth Monday in February.
	horizonYears = 41
)

// DowOrDom and the options after it read an expression as Vixie cron does.
var parser = cron.MustNewParser(cron.SecondOptional | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow |
	cron.Descriptor | cron.Extended |
	cron.DowOrDom | cron.LenientSteps | cron.StepWildcard | cron.DowStepToSaturday).WithMaxSearchYears(horizonYears)

// calendar is a cron expression in a time zone.
type calendar struct {
	fields *cron.SpecSchedule
	zone   *time.Location
}

func parseCalendar(expression, zoneName string) (calendar, error) {
	zone, err := time.LoadLocation(zoneName)
	// Activators on two machines must agree, and "localtime" is a link to the machine's own zone.
	if err != nil || zone == time.Local || strings.EqualFold(zoneName, "localtime") {
		return calendar{}, fmt.Errorf("@TimeZone is '%s', but must be an IANA name such as Europe/Berlin, America/New_York or UTC", zoneName)
	}
	fields, err := parseFields(expression)
	if err != nil {
		return calendar{}, fmt.Errorf("@Cron '%s' cannot be read: %w", expression, err)
	}
	return calendar{fields, zone}, nil
}

func parseFields(expression string) (*cron.SpecSchedule, error) {
	if strings.Contains(expression, "=") {
		return nil, errors.New("the zone goes in @TimeZone")
	}
	if strings.HasPrefix(expression, "@") {
		expression = strings.ToLower(expression)
	}
	parsed, err := parser.Parse(expression)
	if err != nil {
		return nil, err
	}
	fields, ok := parsed.(*cron.SpecSchedule)
	if !ok {
		return nil, errors.New("it names no times on the clock; for every five minutes write */5 * * * *")
	}
	return fields, nil
}

// next returns the first tick after a time, or the zero time if there is none.
//
// An expression for every hour follows elapsed time through a change of the clocks. Any other follows
// the wall clock: a skipped time ticks at the change, and a repeated time ticks only the first time.
// The library sees only fixed offsets, so that these rules do not depend on it.
func (c calendar) next(after time.Time) time.Time {
	followsWall := c.fields.Hour&everyHour != everyHour
	for from := after.Truncate(time.Second).Add(time.Second); from.Year() <= after.Year()+horizonYears; {
		start, end := from.In(c.zone).ZoneBounds()
		if !end.IsZero() && !end.After(from) {
			// Past a zone's listed changes, Go ends a leap year's last period a day early.
			end = from.Add(time.Hour)
		}
		offset := c.offsetAt(from)
		if followsWall && !start.IsZero() {
			if repeatsUntil := start.Add(c.offsetAt(start.Add(-time.Second)) - offset); from.Before(repeatsUntil) {
				from = repeatsUntil
			}
			if from.Equal(start) && c.skipsATick(start) {
				return start.UTC()
			}
		}
		if tick := c.firstAtOffset(from, offset); tick.IsZero() || end.IsZero() || tick.Before(end) {
			return tick.UTC()
		}
		from = end
	}
	return time.Time{}
}

// skipsATick reports whether the clocks jump over a tick at the change.
func (c calendar) skipsATick(change time.Time) bool {
	before := c.offsetAt(change.Add(-time.Second))
	tick := c.firstAtOffset(change, before)
	return !tick.IsZero() && tick.Before(change.Add(c.offsetAt(change)-before))
}

func (c calendar) firstAtOffset(from time.Time, offset time.Duration) time.Time {
	return c.fields.Next(from.Add(-time.Second).In(time.FixedZone("", int(offset.Seconds()))))
}

func (c calendar) offsetAt(moment time.Time) time.Duration {
	_, seconds := moment.In(c.zone).Zone()
	return time.Duration(seconds) * time.Second
}

// latest returns the last tick after one time and up to another, or the zero time.
// It bisects, so a year of missed ticks costs little more than one.
func (c calendar) latest(after, until time.Time) (latest time.Time) {
	for low, high := after.Unix(), until.Unix(); low < high; {
		middle := low + (high-low)/2
		if tick := c.next(time.Unix(middle, 0)); tick.IsZero() || tick.After(until) {
			high = middle
		} else {
			latest, low = tick, tick.Unix()
		}
	}
	return latest
}
