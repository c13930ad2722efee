package convert

import (
	"testing"
)

// FuzzGenerate checks that a parameter's expression yields no more than its runs allow.
func FuzzGenerate(f *testing.F) {
	f.Add(`admin[\a-f0-9]{8}[^a]{256}`)
	f.Fuzz(func(t *testing.T, from string) {
		if value, err := generate(parameter{Generate: "expression", From: from}); err == nil && len(value) > len(from)*maxRepeat {
			t.Errorf("%d bytes", len(value))
		}
	})
}
