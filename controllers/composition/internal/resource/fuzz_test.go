package resource

import (
	"testing"

	"github.com/flotilla-dev/flotilla/test/testbed/bounded"
)

// FuzzOutput checks that whatever is accepted can be read back from its slices.
func FuzzOutput(f *testing.F) {
	f.Add(list(item("A", "a", "readiness=self.status.ok", "readiness-group=-1", "reconcile-interval=1m"), item("B", "b", "disable-updates=true")))
	f.Add(`{"results":[{"severity":"error","message":"no"}]}`)
	checks := checker(f)
	f.Fuzz(func(t *testing.T, stdout string) {
		bounded.Run(t, func() {
			output, err := ReadOutput([]byte(stdout), checks)
			if err != nil {
				return
			}
			for _, slice := range output.Slices("app", "uuid", nil) {
				for _, stored := range slice.Spec.Resources {
					if _, err := parse(stored.Manifest); err != nil {
						t.Errorf("%s does not read back: %v", stored.Manifest, err)
					}
				}
			}
		})
	})
}
