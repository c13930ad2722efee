package ownership

import (
	"testing"

	"github.com/flotilla-dev/flotilla/election"
)

func TestOnlyLaterOrdersLiftAFreeze(t *testing.T) {
	var standing Standing
	for _, step := range []struct {
		what, text string
		version    uint64
		frozen     bool
	}{
		{"a freeze", `{"frozen":["*"]}`, 10, true},
		{"the loss of the text", "", 11, true},
		{"a deletion", "", 0, true},
		{"the freeze is stored again", `{"frozen":["*"]}`, 12, true},
		{"a restore from before the freeze", `{}`, 5, true},
		{"the same view again", `{}`, 5, true},
		{"a thaw", `{}`, 6, false},
		{"a freeze just after a restore", `{"frozen":["*"]}`, 3, true},
	} {
		if standing.Update(election.View{Orders: step.text, OrdersVersion: step.version}); standing.Freezes("c") != step.frozen {
			t.Errorf("after %s, frozen is %t", step.what, !step.frozen)
		}
	}
}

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
