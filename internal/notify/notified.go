package notify

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/argoproj/notifications-engine/pkg/triggers"
)

const (
	// annotationNotified is the originals' own, so that a change of controller repeats no message.
	annotationNotified = "notified.notifications.argoproj.io"
	maxNotified        = 100
)

// Notified has the conditions that have been notified to a destination, each with its Unix time.
type Notified map[string]int64

// A Notice is one condition's result, for one destination.
type Notice struct {
	triggers.ConditionResult
	Trigger string
	To      Destination
}

func (n Notice) key(c Config) string {
	parts := []string{n.Trigger, n.Key, n.To.Service, n.To.Recipient}
	if c.Own {
		parts = slices.Insert(parts, 0, c.Namespace)
	}
	if n.OncePer != "" {
		parts = slices.Insert(parts, 0, n.OncePer)
	}
	return strings.Join(parts, ":")
}

// Note records a result, and reports whether it is news. A condition that has ceased to hold can be news again, unless it has a oncePer.
func (n Notified) Note(c Config, notice Notice, now time.Time) (news bool) {
	key := notice.key(c)
	_, known := n[key]
	if news = notice.Triggered && !known; news {
		n[key] = now.Unix()
	} else if !notice.Triggered && notice.OncePer == "" {
		delete(n, key)
	}
	return news
}

func decodeNotified(annotation string) (n Notified) {
	if annotation == "" || json.Unmarshal([]byte(annotation), &n) != nil || n == nil {
		return Notified{}
	}
	return n
}

// encode forgets the oldest of too many.
func (n Notified) encode() string {
	if len(n) == 0 {
		return ""
	}
	if len(n) > maxNotified {
		newestFirst := slices.SortedFunc(maps.Keys(n), func(a, b string) int { return cmp.Or(cmp.Compare(n[b], n[a]), cmp.Compare(a, b)) })
		for _, key := range newestFirst[maxNotified:] {
			delete(n, key)
		}
	}
	data, _ := json.Marshal(n) // text and numbers always encode
	return string(data)
}
