package informer

import (
	"slices"
	"strings"
	"testing"
)

func readItems(text string) (items []string, version string, err error) {
	page, err := readList(strings.NewReader(text), func(item []byte) error {
		items = append(items, string(item))
		return nil
	})
	return items, page.ResourceVersion, err
}

const twoItems = `{"kind":"List","items":[{"items":[1]},{"b":"]}"}],"metadata":{"resourceVersion":"7"}}`

func TestReadList(t *testing.T) {
	for text, want := range map[string][]string{
		twoItems: {`{"items":[1]}`, `{"b":"]}"}`},
		`{"metadata":{"resourceVersion":"7"},"items":[{}]}`: {`{}`},
		`{"metadata":{"resourceVersion":"7"},"items":[]}`:   nil,
		`{"metadata":{"resourceVersion":"7"},"items":null}`: nil,
	} {
		if items, version, err := readItems(text); err != nil || version != "7" || !slices.Equal(items, want) {
			t.Errorf("%s: items %q, version %q, error %v", text, items, version, err)
		}
	}
}

func TestWhatIsNoWholeListIsAnError(t *testing.T) {
	texts := []string{`null`, `{}`, `[]`, `<html>`, `{"metadata":{"resourceVersion":"7"},"items":{}}`, `{"metadata":{"resourceVersion":"7"},"items":[{}`}
	for end := range len(twoItems) {
		texts = append(texts, twoItems[:end])
	}
	for _, text := range texts {
		if _, _, err := readItems(text); err == nil {
			t.Errorf("%q was taken for a list", text)
		}
	}
}
