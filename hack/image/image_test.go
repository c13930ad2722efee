package image

import (
	"archive/tar"
	"crypto/x509"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/validate"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestFlotilla(t *testing.T) {
	binary := filepath.Join(t.TempDir(), "flotilla")
	if err := os.WriteFile(binary, []byte("program"), 0o600); err != nil {
		t.Fatal(err)
	}
	img := must(Flotilla("arm64", binary))
	for _, layer := range must(img.Layers()) {
		if err := validate.Layer(layer); err != nil {
			t.Error(err)
		}
	}
	if again := must(Flotilla("arm64", binary)); must(again.Digest()) != must(img.Digest()) {
		t.Error("two builds differ")
	}
	config := must(img.ConfigFile())
	if config.Architecture != "arm64" || config.Config.User != "65532:65532" {
		t.Errorf("runs on %s as %q", config.Architecture, config.Config.User)
	}

	files := map[string][]byte{}
	for r := tar.NewReader(mutate.Extract(img)); ; {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		files["/"+must(header, err).Name] = must(io.ReadAll(r))
	}
	if got := files[config.Config.Entrypoint[0]]; string(got) != "program" {
		t.Errorf("the entrypoint holds %q", got)
	}
	if !x509.NewCertPool().AppendCertsFromPEM(files["/etc/ssl/certs/ca-certificates.crt"]) {
		t.Error("no CA roots")
	}
	if _, err := time.LoadLocationFromTZData("Berlin", files["/usr/share/zoneinfo/Europe/Berlin"]); err != nil {
		t.Errorf("time zone: %v", err)
	}
}
