package image

import (
	"archive/zip"
	"bytes"
	"encoding/pem"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

// Flotilla returns the product's image around a static binary. Nothing in it comes
// from the machine that builds it but the binary and the Go release's time zones.
func Flotilla(arch, binary string) (v1.Image, error) {
	program, err := os.ReadFile(binary)
	if err != nil {
		return nil, err
	}
	base, err := timeZones()
	if err != nil {
		return nil, fmt.Errorf("reading Go's time zones: %w", err)
	}
	base["/etc/ssl/certs/ca-certificates.crt"] = File{Data: caRoots()}
	base["/etc/passwd"] = File{Data: []byte("flotilla:x:65532:65532::/tmp:/sbin/nologin\n")}
	base["/etc/group"] = File{Data: []byte("flotilla:x:65532:\n")}
	return New(arch, v1.Config{
		User:       "65532:65532",
		Entrypoint: []string{"/usr/local/bin/flotilla"},
		Cmd:        []string{"run"},
		Env:        []string{"PATH=/usr/local/bin", "HOME=/tmp"},
		Labels: map[string]string{
			"org.opencontainers.image.title":    "flotilla",
			"org.opencontainers.image.licenses": "Apache-2.0",
		},
	}, base, Files{"/usr/local/bin/flotilla": {Data: program, Executable: true}})
}

// caRoots returns Mozilla's roots, less those whose limits a PEM file cannot express.
func caRoots() []byte {
	var out bytes.Buffer
	for root := range bundle.Roots() {
		if root.Constraint == nil {
			out.Write(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate}))
		}
	}
	return out.Bytes()
}

func timeZones() (Files, error) {
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return nil, err
	}
	zones, err := zip.OpenReader(filepath.Join(strings.TrimSpace(string(goroot)), "lib", "time", "zoneinfo.zip"))
	if err != nil {
		return nil, err
	}
	defer zones.Close()
	files := Files{}
	for _, zone := range zones.File {
		data, err := fs.ReadFile(zones, zone.Name)
		if err != nil {
			return nil, err
		}
		files["/usr/share/zoneinfo/"+zone.Name] = File{Data: data}
	}
	return files, nil
}
