// Package egress connects to addresses that users name.
package egress

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"syscall"
	"time"
)

// ErrLinkLocal is the refusal of an address where clouds hand out a node's credentials.
var ErrLinkLocal = errors.New("link-local addresses are refused")

// Dial checks an address once its name has been resolved, so neither DNS nor a redirect gets round the check.
func Dial(ctx context.Context, network, address string) (net.Conn, error) {
	dialer := net.Dialer{Timeout: 10 * time.Second, Control: func(_, address string, _ syscall.RawConn) error {
		return check(address)
	}}
	return dialer.DialContext(ctx, network, address)
}

// check returns an error for an IP address and port that must not be dialled.
func check(address string) error {
	target, err := netip.ParseAddrPort(address)
	if err != nil {
		return err
	}
	if ip := target.Addr().Unmap(); ip.IsLinkLocalUnicast() || netip.MustParsePrefix("fd00:ec2::/32").Contains(ip) {
		return ErrLinkLocal
	}
	return nil
}
