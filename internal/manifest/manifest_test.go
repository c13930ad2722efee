package manifest

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

const (
	first  = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n  script: |\n    é\n    ---\n"
	second = "apiVersion: v1\nkind: Service\nmetadata:\n  name: b\nspec:\n  ports:\n  - port: 80\n"
)

func TestSavedFormsGiveTheSameObjects(t *testing.T) {
	want, err := Parse([]byte(first + "---\n" + second))
	if err != nil || len(want) != 2 || want[0].Object["data"].(map[string]any)["script"] != "é\n---\n" {
		t.Fatalf("clean file: %v, %v", want, err)
	}
	rapid.Check(t, func(t *rapid.T) {
		pick := func(forms ...string) string { return rapid.SampledFrom(forms).Draw(t, "form") }
		text := pick("", "---\n", "# title\n\n", "%YAML 1.1\n---\n") + first +
			pick("---\n", "--- # next\n", "---\n---\n# nothing\n---\n", "...\n---\n", "---\nnull\n---\n", "---\n\ufeff") +
			second + pick("", "---", "\n\n", "...\n")
		text = pick("", "\ufeff") + strings.ReplaceAll(text, "\n", pick("\n", "\r\n", "\r"))
		if rapid.Bool().Draw(t, "UTF-16") {
			order := rapid.SampledFrom([]unicode.Endianness{unicode.BigEndian, unicode.LittleEndian}).Draw(t, "order")
			text, _ = unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
		}
		got, err := Parse([]byte(text))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Fatal(err, diff)
		}
	})
}

func TestListsAreFlattened(t *testing.T) {
	const a, b = `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"a"}}`, `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"b"}}`
	for text, want := range map[string]string{
		a + "\n" + b:            "ab",
		a + "\n---\n" + b:       "ab",
		"[" + a + "," + b + "]": "ab",
		"kind: List\nitems: [" + a + ", {kind: PodList, items: [" + b + "]}]":    "ab",
		"apiVersion: v1\nkind: PodList\nitems:":                                  "",
		"{apiVersion: x/v1, kind: Menu, metadata: {name: c}, items: [soup]}":     "c",
		"{apiVersion: x/v1, kind: AllowList, metadata: {name: c}, spec: {a: 1}}": "c",
		"": "",
	} {
		objects, err := Parse([]byte(text))
		got := ""
		for _, object := range objects {
			got += object.GetName()
		}
		if err != nil || got != want {
			t.Errorf("%s: got %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestErrorsNameTheLineAndQuoteNoValue(t *testing.T) {
	bomb := "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 20) + "]"
	for text, want := range map[string]string{
		second + "---\na: 1\n b: hunter2\n":                      "line 10: mapping values are not allowed",
		second + "---\n# note\nreplicas: 3\n":                    "line 10: not a Kubernetes object",
		"kind: Pod":                                              "line 1: the Pod has no apiVersion",
		"password: *hunter2":                                     "line 1: unknown anchor",
		"password: {{ hunter2 }}":                                "line 1: invalid map key",
		"password: !!int hunter2":                                "line 1: cannot decode",
		"{kind: Pod, apiVersion: v1, metadata: {name: 7}}":       "metadata.name is not a string",
		"{kind: P, apiVersion: v1, metadata: {labels: {v: 1}}}":  `metadata.labels["v"] is not a string`,
		"{\n\"kind\": \"Pod\"\n\"apiVersion\": \"hunter2\"\n}\n": "did not find expected ','",
		"{\"kind\":\"Pod\",\"apiVersion\":\"v1\"}\n{\"kind\": ":  "expected <document start>",
		strings.Repeat("[", 20000):                               "max depth",
		bomb:                                                     "aliases expand to more than 8 MiB",
	} {
		_, err := Parse([]byte(text))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.60q: got %v, want %q", text, err, want)
		}
	}
}

func TestKeysThatBecomeOneAreRefused(t *testing.T) {
	for text, refused := range map[string]bool{
		"a: [{1: x, '1': z}]": true, "{on: x, 'true': z}": true, "{0: x, 0.: z}": true, "{1: x, '2': z, on: {a: b}}": false, "{1: x, 1: z}": false,
	} {
		if _, err := Documents([]byte(text)); (err != nil) != refused {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
