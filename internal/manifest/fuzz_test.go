package manifest

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/flotilla-dev/flotilla/test/testbed/bounded"
)

// FuzzDocuments checks that every document is JSON, and that Windows line endings change nothing.
func FuzzDocuments(f *testing.F) {
	for _, seed := range []string{
		"apiVersion: v1\nkind: A\nmetadata: {name: a}\n---\n# c\n...\nb: &x [1]\nc: *x\n", "\ufeff{\"kind\":\"List\",\"items\":[]} []",
		"\xff\xfea\x00:\x00", "%YAML 1.1\n--- |\n a\n", "? [a]\n: b\n", "0:\n0.: 1\n",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		bounded.Run(t, func() {
			docs, err := Documents(data)
			for _, doc := range docs {
				if _, _ = doc.Objects(); !json.Valid(doc.JSON) {
					t.Errorf("line %d gives %q", doc.Line, doc.JSON)
				}
			}
			if !bytes.Equal(Text(data), data) {
				return
			}
			saved, savedErr := Documents(bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n")))
			if (err == nil) != (savedErr == nil) || !slices.EqualFunc(docs, saved, func(a, b Document) bool { return a.Line == b.Line && len(a.JSON) == len(b.JSON) }) {
				t.Errorf("with CRLF: %v, %v; without: %v, %v", saved, savedErr, docs, err)
			}
		})
	})
}

func TestHostileFilesAreRefusedWithinBounds(t *testing.T) {
	laughs := "a0: &a0 [x]\n"
	for i := 'a'; i < 'z'; i++ {
		laughs += string(i+1) + "0: &" + string(i+1) + "0 [" + strings.Repeat("*"+string(i)+"0,", 9) + "]\n"
	}
	for name, text := range map[string]string{
		"nested aliases":    laughs,
		"wide aliases":      "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 5000) + "]",
		"alias documents":   strings.Repeat("---\na: &a "+strings.Repeat("x", 1<<10)+"\nb: ["+strings.Repeat("*a,", 1000)+"]\n", 1000),
		"deep JSON":         strings.Repeat("[", 1<<20) + strings.Repeat("]", 1<<20),
		"deep YAML":         "a: " + strings.Repeat("{a: ", 1<<18),
		"deep YAML in rows": strings.Repeat("- ", 1<<18) + "a",
	} {
		bounded.Run(t, func() {
			if _, err := Documents([]byte(text)); err == nil {
				t.Errorf("%s: accepted", name)
			}
		})
	}
}
