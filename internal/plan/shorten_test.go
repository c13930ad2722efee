package plan

import "testing"

func TestTo(t *testing.T) {
	for text, want := range map[string]string{
		"": "", "12345678": "12345678", "123456789": "12345...", "1234é6789": "1234...", "a\xffb": "ab",
	} {
		if got := Shorten(text, 8); got != want {
			t.Errorf("Shorten(%q, 8) = %q, want %q", text, got, want)
		}
	}
}
