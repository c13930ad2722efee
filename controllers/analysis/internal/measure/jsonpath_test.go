package measure

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"k8s.io/client-go/util/jsonpath"
	"pgregory.net/rapid"
)

func find(t *testing.T, text string, document any) (string, error) {
	paths, err := parsePaths(text)
	if err != nil {
		return "", err
	}
	matches, err := findAll(t.Context(), paths, document)
	return sorted(matches), err
}

func sorted(matches []any) string {
	var texts []string
	for _, match := range matches {
		texts = append(texts, inJSON(match).value)
	}
	slices.Sort(texts)
	return strings.Join(texts, " ")
}

func TestPaths(t *testing.T) {
	var document any
	if err := json.Unmarshal([]byte(`{"zones": [{"n": 1, "up": [true]}, {"n": 2, "up": []}, {"n": 3, "up": [false], "name": "c"}]}`), &document); err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{
		`{$.zones[*].up[*]}`:                 "false true",
		`{$.zones[?(@.n > 1)].n}`:            "2 3",
		`{$.zones[?(@.name)].name}`:          `"c"`,
		`{$.zones[?(@.name == "c")].n}`:      "name is not found",
		`{range .zones[*]}{.n}{"\n"}{end}`:   "1 2 3",
		`{$.zones[0].n} {$.zones[-1]['n']}`:  "1 3",
		`{$.zones[0].n} {$.zones[0].absent}`: "absent is not found",
		`{$.zones[3]}`:                       "[3:4] is out of bounds in a list of 3",
	} {
		got, err := find(t, text, document)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

// drawDocument leaves out empty lists and strings, on which the library is wrong.
func drawDocument(t *rapid.T, depth int) any {
	inner := rapid.Custom(func(t *rapid.T) any { return drawDocument(t, depth-1) })
	switch kind := rapid.IntRange(0, 4).Draw(t, "kind"); {
	case depth == 0 || kind == 0:
		return float64(rapid.IntRange(0, 3).Draw(t, "number"))
	case kind < 3:
		return rapid.SliceOfN(inner, 1, 3).Draw(t, "list")
	}
	return rapid.MapOfN(rapid.SampledFrom([]string{"a", "b"}), inner, 1, 2).Draw(t, "object")
}

func TestPathsFindWhatKubectlFinds(t *testing.T) {
	steps := rapid.SampledFrom([]string{".a", ".b", "['a']", ".*", "..a", "[*]", "[0]", "[-1]", "[0,1]", "[0:1]", "[::2]", "[?(@.a)]", "[?(@ > 1.0)]"})
	rapid.Check(t, func(r *rapid.T) {
		for range 20 {
			document, text := drawDocument(r, 3), "{$"+strings.Join(rapid.SliceOfN(steps, 0, 3).Draw(r, "steps"), "")+"}"
			library := jsonpath.New("")
			if library.Parse(text) != nil {
				continue
			}
			found, err := library.FindResults(document)
			if err != nil || len(found[0]) == 0 {
				continue
			}
			var want []any
			for _, value := range found[0] {
				want = append(want, value.Interface())
			}
			if got, err := find(t, text, document); err != nil || got != sorted(want) {
				r.Fatalf("%s in %s: got %s, %v; want %s", text, inJSON(document).value, got, err, sorted(want))
			}
		}
	})
}
