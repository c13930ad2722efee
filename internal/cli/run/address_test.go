package run

import (
	"testing"

	"k8s.io/client-go/rest"
)

func TestAdvertised(t *testing.T) {
	for _, test := range []struct{ flag, listen, want string }{
		{"", ":8080", "127.0.0.1:8080"},
		{"", "[::]:8080", "127.0.0.1:8080"},
		{"", "127.0.0.2:9", "127.0.0.2:9"},
		{"fd00::7", ":8080", "[fd00::7]:8080"},
		{"flotilla-0.flotilla", "0.0.0.0:80", "flotilla-0.flotilla:80"},
		{"", "127.0.0.1:0", ""},
	} {
		got, err := advertised(test.flag, test.listen, &rest.Config{Host: "https://127.0.0.1:6443"})
		if got != test.want || (err != nil) != (got == "") {
			t.Errorf("%+v: got %q, %v", test, got, err)
		}
	}
}
