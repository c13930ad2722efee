package ownership

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"
)

// longestExtra is how much longer than its Lease duration a term's identity says that it may last.
const longestExtra = 65 * time.Second

var publishedDuration = regexp.MustCompile(`"\d[\d.mµn]*s"`)

// translate makes clocks drift. All processes share the virtual clock, so one whose clock is slow gets
// longer timings instead, and its link rewrites the durations in every term's identity and horizon.
func translate(original *lease, from, to time.Duration) *lease {
	if original == nil || from == to {
		return original
	}
	short, newShort := "_"+from.String()+"_", "_"+to.String()+"_"
	long, newLong := "_"+(from+longestExtra).String()+"_", "_"+(to+longestExtra).String()+"_"
	rewrite := func(text string) string {
		return strings.ReplaceAll(strings.ReplaceAll(text, short, newShort), long, newLong)
	}
	scale := func(quoted string) string {
		duration, _ := time.ParseDuration(strings.Trim(quoted, `"`))
		return fmt.Sprintf(`"%s"`, time.Duration(math.Round(float64(duration)*float64(to)/float64(from))))
	}
	result := original.DeepCopy()
	if id := result.Spec.HolderIdentity; id != nil {
		*id = rewrite(*id)
	}
	for key, value := range result.Annotations {
		result.Annotations[key] = rewrite(value)
		if key == "flotilla.dev/horizon" || key == "flotilla.dev/ending" {
			result.Annotations[key] = publishedDuration.ReplaceAllStringFunc(result.Annotations[key], scale)
		} else if head, body, ok := strings.Cut(value, `"assignment":`); ok {
			body = strings.TrimSuffix(body, "}")
			head = strings.Replace(head, checksum([]byte(body)), checksum([]byte(rewrite(body))), 1)
			result.Annotations[key] = head + `"assignment":` + rewrite(body) + "}"
		}
	}
	return result
}

// translated returns a stored Lease as all processes with one rate of clock see it.
func (s *simulation) translated(stored *lease, to time.Duration) *lease {
	type key struct {
		stored *lease
		to     time.Duration
	}
	if stored == nil || to == nominal {
		return stored
	}
	known, ok := s.translations.Load(key{stored, to})
	if !ok {
		known = translate(stored, nominal, to)
		s.translations.Store(key{stored, to}, known)
	}
	return known.(*lease)
}
