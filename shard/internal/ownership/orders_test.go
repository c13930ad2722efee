package ownership

import "testing"

func TestOrdersFreezeAControllerWithItsParts(t *testing.T) {
	for _, c := range []struct {
		stored, controller string
		want               bool
	}{
		{``, "image", false},
		{`{"frozen":["image"]}`, "image", true},
		{`{"frozen":["image"]}`, "image-trigger", true},
		{`{"frozen":["image"]}`, "imagestream", false},
		{`{"frozen":["image-trigger"]}`, "image", false},
		{`{"frozen":["*"]}`, "image", true},
		{`{"frozen":`, "image", true},
	} {
		orders, _ := DecodeOrders(c.stored)
		if got := orders.Freezes(c.controller); got != c.want {
			t.Errorf("%s freezes %s: got %t, want %t", c.stored, c.controller, got, c.want)
		}
	}
}
