package egress

import "testing"

// The check is a pure function: nothing is dialled here.
func TestLinkLocalAddressesAreRefused(t *testing.T) {
	for address, refused := range map[string]bool{
		"169.254.1.1:80": true, "[::ffff:169.254.1.1]:80": true, "[fe80::1]:80": true, "192.0.2.1:443": false, "127.0.0.1:80": false,
	} {
		if got := check(address) != nil; got != refused {
			t.Errorf("%s: refused is %v", address, got)
		}
	}
}
