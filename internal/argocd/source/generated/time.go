package generated

import (
	"text/template"
	"time"
)

func (g *generator) addTime(functions template.FuncMap) {
	began := time.Now().UTC()
	now := func() time.Time {
		// The stand-ins differ in each part of a date, and the present lies between them.
		switch _, v := g.note("now"); v {
		case genuine:
			return began
		case first:
			return time.Date(2001, time.February, 3, 4, 5, 6, 111111111, time.UTC)
		case third:
			return time.Date(2083, time.June, 12, 10, 27, 18, 444444444, time.UTC)
		default:
			return time.Date(2092, time.November, 20, 17, 48, 39, 888888888, time.UTC)
		}
	}
	// Sprig takes whatever is no time for the present.
	orNow := func(date any) any {
		switch date.(type) {
		case time.Time, *time.Time, int, int32, int64:
			return date
		}
		return now()
	}
	inZone := func(layout string, date any, zone string) (string, error) {
		return g.fromSprig("dateInZone", layout, orNow(date), zone)()
	}
	functions["now"], functions["dateInZone"], functions["date_in_zone"] = now, inZone, inZone
	functions["date"] = func(layout string, date any) (string, error) { return inZone(layout, date, "UTC") }
	functions["htmlDate"] = func(date any) (string, error) { return inZone(time.DateOnly, date, "UTC") }
	functions["htmlDateInZone"] = func(date any, zone string) (string, error) { return inZone(time.DateOnly, date, zone) }
	functions["ago"] = func(date any) string {
		var since time.Duration
		switch date := date.(type) {
		case time.Time:
			since = now().Sub(date)
		case int64:
			since = now().Sub(time.Unix(date, 0))
		case int:
			since = now().Sub(time.Unix(int64(date), 0))
		}
		return since.Round(time.Second).String()
	}
	functions["durationRound"] = func(duration any) (string, error) {
		switch date := duration.(type) {
		case time.Time:
			duration = int64(now().Sub(date))
		case nil:
			duration = ""
		}
		return g.fromSprig("durationRound", duration)()
	}
}
