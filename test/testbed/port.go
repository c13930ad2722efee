package testbed

import (
	"fmt"
	"math/rand/v2"
	"net"
)

// FreeAddress reserves a loopback address until the cluster stops.
//
// The port lies below the kernel's ephemeral range, so no outgoing connection
// takes it while its server restarts. Holding its UDP twin keeps other
// testbeds off it.
func (c *Cluster) FreeAddress() (string, error) {
	var err error
	for range 100 {
		address := fmt.Sprintf("127.0.0.1:%d", 20000+rand.IntN(12000))
		var twin net.PacketConn
		if twin, err = net.ListenPacket("udp", address); err != nil {
			continue
		}
		c.onStop(func() { _ = twin.Close() })
		var probe net.Listener
		if probe, err = net.Listen("tcp", address); err == nil {
			return address, probe.Close()
		}
	}
	return "", fmt.Errorf("no free port: %w", err)
}
