package repository

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"strings"

	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"
	"golang.org/x/net/proxy"

	"github.com/flotilla-dev/flotilla/internal/limit/egress"
	"github.com/flotilla-dev/flotilla/internal/manifest"
)

// overSSH runs git-upload-pack on the server, reads its refs and, if there is a request, the pack that answers it.
func (r *remote) overSSH(ctx context.Context, request []byte) (*advertisement, error) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	client, err := r.connectSSH(ctx)
	if err != nil {
		return nil, err
	}
	session, err := client.NewSession()
	if err != nil {
		return nil, err
	}
	input, inputErr := session.StdinPipe()
	output, outputErr := session.StdoutPipe()
	complaints, complaintsErr := session.StderrPipe()
	quoted := "'" + strings.ReplaceAll(r.address.Path, "'", `'\''`) + "'"
	if err := cmp.Or(inputErr, outputErr, complaintsErr, session.Start("git-upload-pack "+quoted)); err != nil {
		return nil, err
	}
	answer := bufio.NewReader(output)
	refs, err := r.readRefs(ctx, answer)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		if complaint, _ := io.ReadAll(io.LimitReader(complaints, 200)); len(complaint) > 0 {
			err = refusal(bytes.TrimSpace(complaint))
		}
	}
	if err != nil || request == nil {
		_, _ = input.Write([]byte("0000")) // a courtesy, which keeps an error out of the server's log
		return refs, err
	}
	if _, err := input.Write(request); err != nil {
		return nil, err
	}
	return refs, r.receivePack(ctx, answer)
}

// connectSSH returns a connection that lasts as long as ctx.
func (r *remote) connectSSH(ctx context.Context) (*ssh.Client, error) {
	if strings.HasPrefix(r.address.Path, "-") {
		return nil, Invalid("a repository's path cannot start with a dash")
	}
	address := net.JoinHostPort(r.address.Hostname(), cmp.Or(r.address.Port(), "22"))
	config, err := r.sshConfig(address)
	if err != nil {
		return nil, err
	}
	answered, err := r.store.acquireHost(ctx, address)
	if err != nil {
		return nil, err
	}
	defer answered()
	conn, err := r.dialSSH(ctx, address)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	secured, channels, requests, err := ssh.NewClientConn(conn, address, config)
	switch {
	case knownhosts.IsHostUnknown(err):
		return nil, errors.New("the server's host key is not in argocd-ssh-known-hosts-cm")
	case knownhosts.IsHostKeyChanged(err):
		return nil, errors.New("the server's host key differs from the one in argocd-ssh-known-hosts-cm")
	case err != nil:
		return nil, err
	}
	return ssh.NewClient(secured, channels, requests), nil
}

func (r *remote) dialSSH(ctx context.Context, address string) (net.Conn, error) {
	if r.proxy == "" {
		return egress.Dial(ctx, "tcp", address)
	}
	if through, err := url.Parse(r.proxy); err == nil {
		if dialer, err := proxy.FromURL(through, proxy.Direct); err == nil {
			route := proxy.NewPerHost(dialer, proxy.Direct)
			route.AddFromString(r.noProxy)
			return route.DialContext(ctx, "tcp", address)
		}
	}
	return nil, Invalid("the proxy of an SSH repository must be a socks5:// URL")
}

func (r *remote) sshConfig(address string) (*ssh.ClientConfig, error) {
	if r.sshKey == "" {
		return nil, errors.New("no repository or repo-creds Secret gives it an sshPrivateKey")
	}
	signer, err := ssh.ParsePrivateKey(manifest.Text([]byte(r.sshKey)))
	if err != nil {
		return nil, fmt.Errorf("sshPrivateKey: %w", err)
	}
	config := &ssh.ClientConfig{User: cmp.Or(r.address.User.Username(), "git"), Auth: []ssh.AuthMethod{ssh.PublicKeys(signer)}}
	if r.insecure {
		config.HostKeyCallback = ssh.InsecureIgnoreHostKey() //nolint:gosec // only where the repository's Secret asks for it
		return config, nil
	}
	hosts, err := parseKnownHosts(r.knownHosts)
	if err != nil {
		return nil, fmt.Errorf("argocd-ssh-known-hosts-cm: %w", err)
	}
	config.HostKeyCallback, config.HostKeyAlgorithms = hosts.HostKeyCallback(), hosts.HostKeyAlgorithms(address)
	return config, nil
}

// parseKnownHosts goes through a file because the library reads nothing else.
func parseKnownHosts(text string) (*knownhosts.HostKeyDB, error) {
	file, err := os.CreateTemp("", "flotilla-known-hosts-")
	if err != nil {
		return nil, err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(manifest.Text([]byte(text)))
	if err := cmp.Or(err, file.Close()); err != nil {
		return nil, err
	}
	return knownhosts.NewDB(file.Name())
}
