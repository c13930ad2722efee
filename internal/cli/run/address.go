package run

import (
	"cmp"
	"errors"
	"net"

	"k8s.io/client-go/rest"
)

// advertised returns the host and port at which the other replicas can probe this one.
func advertised(host, listen string, cluster *rest.Config) (string, error) {
	bound, port, err := net.SplitHostPort(listen)
	if err != nil {
		return "", err
	}
	if port == "" || port == "0" {
		return "", errors.New("--listen has no fixed port")
	}
	if host = cmp.Or(host, bound); host == "" || net.ParseIP(host).IsUnspecified() {
		if host, err = addressToward(cluster); err != nil {
			return "", err
		}
	}
	return net.JoinHostPort(host, port), nil
}

// addressToward returns this machine's address on the way to the API server. Dialling UDP sends nothing.
func addressToward(cluster *rest.Config) (string, error) {
	server, _, err := rest.DefaultServerUrlFor(cluster)
	if err != nil {
		return "", err
	}
	conn, err := net.Dial("udp", net.JoinHostPort(server.Hostname(), "443"))
	if err != nil {
		return "", err
	}
	defer conn.Close()
	host, _, err := net.SplitHostPort(conn.LocalAddr().String())
	return host, err
}
