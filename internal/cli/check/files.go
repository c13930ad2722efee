package check

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-dev/flotilla/internal/manifest"
)

// maxFileBytes is room for the List of some thousand Applications.
const maxFileBytes = 256 << 20

func (c *checker) checkFiles(ctx context.Context, paths []string, stdin io.Reader) error {
	for _, path := range paths {
		if path == "-" {
			c.checkFile(ctx, "standard input", stdin, true)
			continue
		}
		info, err := os.Stat(path)
		if err != nil {
			return err
		}
		if !info.IsDir() {
			c.open(ctx, path, true)
			continue
		}
		// The separator makes a link to a folder count as the folder.
		root := filepath.Clean(path) + string(filepath.Separator)
		err = filepath.WalkDir(root, func(file string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				c.add(&c.Unchecked, finding{File: file}, err.Error())
			case entry.IsDir() && file != root && strings.HasPrefix(entry.Name(), "."):
				return fs.SkipDir
			case !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(file))):
				c.open(ctx, file, false)
			}
			return ctx.Err()
		})
		if err != nil {
			return err
		}
	}
	if len(c.deployed) == 0 && len(c.Unchecked) == 0 {
		return fmt.Errorf("there is no Kubernetes object in %s", strings.Join(paths, ", "))
	}
	return nil
}

func (c *checker) open(ctx context.Context, path string, named bool) {
	file, err := os.Open(path)
	if err != nil {
		c.add(&c.Unchecked, finding{File: path}, err.Error())
		return
	}
	defer file.Close()
	c.checkFile(ctx, path, file, named)
}

// checkFile passes over what is no manifest, such as Helm's values, unless the user has named the file.
func (c *checker) checkFile(ctx context.Context, name string, file io.Reader, named bool) {
	data, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if len(data) > maxFileBytes {
		err = fmt.Errorf("it is larger than %d MiB", maxFileBytes>>20)
	}
	var documents []manifest.Document
	if err == nil {
		documents, err = manifest.Documents(data)
	}
	if err != nil {
		c.add(&c.Unchecked, finding{File: name}, err.Error())
		return
	}
	for _, document := range documents {
		objects, err := document.Objects()
		if err != nil && (named || !errors.Is(err, manifest.ErrNotObject)) {
			c.add(&c.Unchecked, finding{File: name}, err.Error())
		}
		for _, obj := range objects {
			c.checkManifest(ctx, obj, name)
		}
	}
}

func (c *checker) checkManifest(ctx context.Context, obj *unstructured.Unstructured, file string) {
	c.note(obj)
	c.checkObject(ctx, obj, file)
	// Any manifest may be deployed by an Application, except Kustomize's own.
	if kind := obj.GroupVersionKind().GroupKind(); kind.Group != "kustomize.config.k8s.io" {
		c.deployed[kind] = max(c.deployed[kind], unknown)
	}
}
