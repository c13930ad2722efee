package resource

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
)

const (
	defaultInterval = 5 * time.Minute
	minInterval     = time.Second
)

// SymphonyDeleting is the label of a Composition whose Symphony is deleted. It is passed on with the annotations.
const SymphonyDeleting = enov1.Prefix + "symphony-deleting"

// Settings come from a resource's annotations, and from its Composition's where it has none.
type Settings struct {
	// Interval is how often drift is corrected. With zero it never is.
	Interval time.Duration
	// Disabled forbids every write, and CreateOnly every update.
	Disabled, CreateOnly bool
	Replace              bool
	// Orphan leaves the resource in place when its Composition is deleted.
	Orphan bool
	// Keep keeps it from being pruned as well.
	Keep bool
	// Foreground counts the resource as deleted only once it is gone.
	Foreground bool
}

// Settings combines the resource's annotations with those of its Composition. The error tells of a value that
// cannot be read, and the settings are then those that delete the least.
func (r *Resource) Settings(composition map[string]string) (Settings, error) {
	var (
		s          Settings
		useDefault bool
		err        error
	)
	lookup := func(name string) string { return cmp.Or(r.annotations[name], composition[enov1.Prefix+name]) }
	refuse := func(name, want string) {
		err = fmt.Errorf("the annotation %s%s must be %s, not %q", enov1.Prefix, name, want, lookup(name))
	}
	flag := func(name string, into *bool) (read bool) {
		value := lookup(name)
		*into = value == "true"
		if read = *into || value == "false" || value == ""; !read {
			refuse(name, `"true" or "false"`)
		}
		return read
	}
	read := flag("disable-reconciliation", &s.Disabled)
	s.Keep = !read || composition[SymphonyDeleting] == "true"
	flag("disable-updates", &s.CreateOnly)
	flag("replace", &s.Replace)
	flag("use-default-reconcile-interval", &useDefault)

	switch strings.ToLower(lookup("deletion-strategy")) {
	case "", "background":
	case "foreground":
		s.Foreground = true
	case "orphan":
		s.Orphan = true
	default:
		s.Orphan = true
		refuse("deletion-strategy", `"orphan", "foreground" or "background"`)
	}
	if text := lookup("reconcile-interval"); text != "" {
		interval, malformed := time.ParseDuration(text)
		if malformed != nil || interval < 0 {
			refuse("reconcile-interval", `a duration such as "5m"`)
			interval = defaultInterval
		}
		s.Interval = max(interval, minInterval)
	} else if useDefault {
		s.Interval = defaultInterval
	}
	return s, err
}

// WriteMode sums up how a Composition's annotations have its resources written, and is empty for the
// default. What was reconciled in one mode has to be looked at again in another.
func WriteMode(composition map[string]string) string {
	var set []string
	for _, name := range []string{"disable-reconciliation", "disable-updates", "replace"} {
		if composition[enov1.Prefix+name] == "true" {
			set = append(set, name)
		}
	}
	return strings.Join(set, ",")
}

// Inherited returns those of a Composition's annotations that Settings reads.
func Inherited(composition map[string]string) map[string]string {
	inherited := map[string]string{}
	for _, name := range []string{
		"deletion-strategy", "disable-reconciliation", "disable-updates", "reconcile-interval", "replace", "use-default-reconcile-interval",
	} {
		if value, ok := composition[enov1.Prefix+name]; ok {
			inherited[enov1.Prefix+name] = value
		}
	}
	return inherited
}
