package live

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"syscall"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

func TestTheCauseIsThePresentOneAndChangesSeldom(t *testing.T) {
	reset := func(port int) error {
		return &url.Error{Op: "Get", URL: fmt.Sprint("https://east?", port), Err: &net.OpError{Op: "read", Source: &net.TCPAddr{Port: port}, Err: syscall.ECONNRESET}}
	}
	refused := apierrors.NewUnauthorized("wrong token")
	p := &connection{err: ErrPending}
	for i, step := range []struct {
		cause   error
		changed bool
		want    string
	}{
		{nil, true, ""},
		{reset(1), true, "connection reset by peer"},
		{reset(2), false, "connection reset by peer"},
		{refused, false, "connection reset by peer"},
		{reset(3), false, "connection reset by peer"},
		{refused, false, "connection reset by peer"},
		{refused, true, "wrong token"},
		{refused, false, "wrong token"},
		{nil, true, ""},
		{nil, false, ""},
	} {
		changed, want := p.note("east", "1.37", step.cause), error(nil)
		if step.want != "" {
			want = fmt.Errorf("%w: east: %s", ErrUnreachable, step.want)
		}
		if _, err := p.read(); changed != step.changed || fmt.Sprint(err) != fmt.Sprint(want) || errors.Is(err, ErrUnreachable) != (want != nil) {
			t.Errorf("probe %d: changed %t, %v", i, changed, err)
		}
	}
}
