package gittest

import (
	"bytes"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"os/exec"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// SSHAccess is what a client needs to read a Repo over SSH.
type SSHAccess struct{ URL, PrivateKey, KnownHosts string }

// ServeSSH serves the repository over SSH as well, with new keys, until the test ends.
func (r *Repo) ServeSSH() SSHAccess {
	r.t.Helper()
	host, _ := r.newKey()
	user, privateKey := r.newKey()
	config := &ssh.ServerConfig{PublicKeyCallback: func(_ ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
		if !bytes.Equal(key.Marshal(), user.PublicKey().Marshal()) {
			return nil, errors.New("unknown key")
		}
		return &ssh.Permissions{}, nil
	}}
	config.AddHostKey(host)
	listener, err := new(net.ListenConfig).Listen(r.t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go r.serveConnection(conn, config)
		}
	}()
	address := listener.Addr().String()
	return SSHAccess{URL: "ssh://git@" + address + "/repo.git", PrivateKey: privateKey, KnownHosts: knownhosts.Line([]string{address}, host.PublicKey())}
}

func (r *Repo) newKey() (ssh.Signer, string) {
	_, key, keyErr := ed25519.GenerateKey(nil)
	signer, signerErr := ssh.NewSignerFromKey(key)
	block, blockErr := ssh.MarshalPrivateKey(key, "")
	if err := errors.Join(keyErr, signerErr, blockErr); err != nil {
		r.t.Fatal(err)
	}
	return signer, string(pem.EncodeToMemory(block))
}

// serveConnection leaves it to the client to notice what goes wrong.
func (r *Repo) serveConnection(conn net.Conn, config *ssh.ServerConfig) {
	_, offers, requests, err := ssh.NewServerConn(conn, config)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for offer := range offers {
		channel, requests, err := offer.Accept()
		if err != nil {
			return
		}
		for request := range requests {
			var asked struct{ Command string }
			isCommand := request.Type == "exec" && ssh.Unmarshal(request.Payload, &asked) == nil
			if _ = request.Reply(isCommand, nil); isCommand {
				r.uploadPack(channel, asked.Command)
				_ = channel.Close()
			}
		}
	}
}

func (r *Repo) uploadPack(channel ssh.Channel, asked string) {
	if asked != "git-upload-pack '/repo.git'" {
		_, _ = fmt.Fprintln(channel.Stderr(), "no such repository")
		return
	}
	command := exec.CommandContext(r.t.Context(), r.backend.Path, "upload-pack", r.Dir) //nolint:gosec // the test's own repository
	command.Stdout, command.Stderr = channel, channel.Stderr()
	input, err := command.StdinPipe()
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(input, channel)
		_ = input.Close()
	}()
	_ = command.Run()
}
