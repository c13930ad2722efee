package node

import (
	"os"
	"strings"
	"testing"

	"github.com/flotilla-dev/flotilla/test/testbed"
)

// Resolve gives host names an address, for the processes beside the local node. The machine's own names stay as they are.
func (b *Bed) Resolve(t testing.TB, address string, hosts ...string) {
	t.Helper()
	b.NeedLocal(t)
	const mask = "/run/hosts" // mounted over /etc/hosts
	known, err := os.ReadFile(mask)
	testbed.Must(t, err)
	testbed.Must(t, os.WriteFile(mask, append(known, address+" "+strings.Join(hosts, " ")+"\n"...), 0o644))
}
