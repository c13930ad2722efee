package repository

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
)

// The exchange with a Git server is written out here, on go-git's codecs, because go-git's own client asks for no
// thin packs (so each commit would bring the whole tree again), bounds no sizes, and cannot time out an SSH handshake.

// refusal is a Git server's own complaint.
type refusal string

func (r refusal) Error() string { return fmt.Sprintf("the server refused: %.200s", string(r)) }

type packRequest struct {
	wants, haves []plumbing.Hash
	shallow      bool // each want and have stands for one commit without its history
}

func (p packRequest) encode(server *capability.List) ([]byte, error) {
	if !server.Supports(capability.Sideband64k) {
		return nil, errors.New("the Git server lacks the side-band-64k capability")
	}
	wanted := ""
	for _, c := range []capability.Capability{capability.MultiACKDetailed, capability.Sideband64k, capability.ThinPack, capability.OFSDelta, capability.Shallow, capability.NoProgress} {
		if server.Supports(c) {
			wanted += " " + c.String()
		}
	}
	var lines []string
	for _, hash := range p.wants {
		lines, wanted = append(lines, "want "+hash.String()+wanted+"\n"), ""
	}
	if p.shallow && server.Supports(capability.Shallow) {
		for _, hash := range p.haves {
			lines = append(lines, "shallow "+hash.String()+"\n")
		}
		lines = append(lines, "deepen 1\n")
	}
	lines = append(lines, pktline.FlushString)
	for _, hash := range p.haves {
		lines = append(lines, "have "+hash.String()+"\n")
	}
	var request bytes.Buffer
	err := pktline.NewEncoder(&request).EncodeString(append(lines, "done\n")...)
	return request.Bytes(), err
}

// packStream reads the pack out of a server's answer, passing over its acknowledgements and progress.
type packStream struct {
	lines  *pktline.Scanner
	unread []byte
	begun  bool
	err    error
}

func (p *packStream) Read(into []byte) (int, error) {
	for len(p.unread) == 0 && p.err == nil {
		if !p.lines.Scan() {
			p.err = cmp.Or(p.lines.Err(), io.ErrUnexpectedEOF)
			if complaint, ok := errors.AsType[*pktline.ErrorLine](p.err); ok {
				p.err = refusal(complaint.Text)
			}
		} else if line := p.lines.Bytes(); len(line) > 0 && line[0] == 1 {
			p.unread, p.begun = line[1:], true
		} else if len(line) == 0 && p.begun {
			p.err = io.EOF
		} else if len(line) > 0 && line[0] == 3 {
			p.err = refusal(bytes.TrimSpace(line[1:]))
		}
	}
	n := copy(into, p.unread)
	p.unread = p.unread[n:]
	return n, p.err
}

func (r *remote) listRefs(ctx context.Context) (refs *advertisement, err error) {
	defer r.metrics.git(r.url, "ls-remote")(&err)
	if r.address.Scheme == "ssh" {
		return r.overSSH(ctx, nil)
	}
	address := r.address.JoinPath("info/refs")
	address.RawQuery = "service=git-upload-pack"
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	response, err := r.sendGit(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if !strings.HasPrefix(response.Header.Get("Content-Type"), "application/x-git-upload-pack-advertisement") {
		return nil, errors.New("the server does not answer as a Git repository; for a chart repository, set chart")
	}
	if refs, err = r.readRefs(ctx, bufio.NewReader(response.Body)); err == nil {
		refs.base = response.Request.URL.JoinPath("../..")
		refs.base.RawQuery = ""
	}
	return refs, err
}

func (r *remote) fetchPack(ctx context.Context, refs *advertisement, wanted packRequest) (err error) {
	defer r.metrics.git(r.url, "fetch")(&err)
	body, err := wanted.encode(refs.capabilities)
	if err != nil {
		return err
	}
	if r.address.Scheme == "ssh" {
		_, err = r.overSSH(ctx, body)
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, refs.base.JoinPath("git-upload-pack").String(), bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/x-git-upload-pack-request")
	request.Header.Set("Accept", "application/x-git-upload-pack-result")
	response, err := r.sendGit(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	return r.receivePack(ctx, response.Body)
}

func (r *remote) readRefs(ctx context.Context, answer io.Reader) (*advertisement, error) {
	reader := &reservingReader{Reader: answer, ctx: ctx, reservation: r.reservation(), factor: 3}
	defer reader.reservation.release()
	refs, err := readAdvertisement(reader)
	if err == nil {
		r.refsBytes.Store(2 * reader.read)
	}
	return refs, err
}

// receivePack saves the pack before it unpacks it, so that a slow server holds no memory.
func (r *remote) receivePack(ctx context.Context, answer io.Reader) error {
	pack, err := saveBlob(&packStream{lines: pktline.NewScanner(answer)}, r.limit)
	if err == nil {
		defer pack.Discard()
		memory := r.reservation()
		defer memory.release()
		err = r.objects.unpack(ctx, pack.Reader(), r.limit, memory)
	}
	if err != nil {
		return fmt.Errorf("fetching: %w", err)
	}
	return nil
}

func (r *remote) sendGit(request *http.Request) (*http.Response, error) {
	request.Header.Set("User-Agent", "git/2.0 (flotilla)") // some hosts serve Git only to agents of this form
	if !sameServer(r.address, request.URL) {
		return send(r.http, request, "")
	}
	authorization, err := r.gitAuthorization(request.Context())
	if err != nil {
		return nil, err
	}
	return send(r.http, request, authorization)
}
