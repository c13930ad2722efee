package node

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/flotilla-dev/flotilla/hack/image"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

// Busybox returns an image of the machine's static busybox, with its applets in /bin,
// and more files if any. Its default command is the given one.
func Busybox(t testing.TB, files image.Files, command ...string) v1.Image {
	t.Helper()
	img, err := busybox(files, command...)
	testbed.Must(t, err)
	return img
}

// WebServer returns an image that answers with body on ports 80 and 8080, and exits on SIGTERM.
func WebServer(t testing.TB, body string) v1.Image {
	t.Helper()
	return Busybox(t, image.Files{"/www/index.html": {Data: []byte(body)}},
		"sh", "-c", "trap exit TERM; httpd -p 80 -h /www; httpd -f -p 8080 -h /www & wait")
}

func busybox(files image.Files, command ...string) (v1.Image, error) {
	path, err := exec.LookPath("busybox")
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	applets, err := output(exec.Command(path, "--list"))
	if err != nil {
		return nil, err
	}
	base := image.Files{}
	for applet := range strings.FieldsSeq(applets) {
		base["/bin/"+applet] = image.File{Link: "busybox"}
	}
	base["/bin/busybox"] = image.File{Data: data, Executable: true}
	return image.New(runtime.GOARCH, v1.Config{Cmd: command, Env: []string{"PATH=/bin"}}, base, files)
}

// Load puts an image on every node under a name such as "web:1", for pods that do not insist on pulling.
func (b *Bed) Load(t testing.TB, img v1.Image, reference string) {
	t.Helper()
	testbed.Must(t, b.load(t.Context(), img, reference))
}

func (b *Bed) load(ctx context.Context, img v1.Image, reference string) error {
	tag, err := name.NewTag(reference)
	if err != nil {
		return err
	}
	var archive bytes.Buffer
	if err := tarball.Write(tag, img, &archive); err != nil {
		return err
	}
	return b.Import(ctx, archive.Bytes())
}

// Import puts an archive's images on every node.
func (b *Bed) Import(ctx context.Context, archive []byte) error {
	nodes := b.kindNodes
	if b.Local() {
		nodes = []string{nodeName}
	}
	for _, node := range nodes {
		cmd := b.ctr(ctx, node, "images", "import", "-")
		cmd.Stdin = bytes.NewReader(archive)
		if _, err := output(cmd); err != nil {
			return err
		}
	}
	return nil
}

// Push puts an image in Registry under a path such as "team/web:1", and returns its full name.
// Pods also find "library/web:1" as "web:1", since Registry stands in for docker.io.
func (b *Bed) Push(t testing.TB, img v1.Image, path string) string {
	t.Helper()
	b.NeedLocal(t)
	tag, err := name.NewTag(Registry+"/"+path, name.Insecure)
	testbed.Must(t, err)
	testbed.Must(t, remote.Write(tag, img, remote.WithContext(t.Context())))
	return tag.String()
}
