package testbed

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"

	"github.com/gofrs/flock"
)

const controlPlaneModule = "hack/controlplane"

var kubernetesVersion = regexp.MustCompile(`k8s\.io/kubernetes (v\S+)`)

// Root finds the repository that holds the working directory.
func Root() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, controlPlaneModule, "go.mod")); err == nil {
			return dir, nil
		}
	}
	return "", errors.New("the working directory is not inside Flotilla's repository")
}

// Program returns the path of etcd, kube-apiserver, kube-controller-manager,
// kube-scheduler, kwok or kubectl: the one in $FLOTILLA_SANDBOX_BIN if there
// is one, or else the sandbox module's, which is built at first use.
func Program(ctx context.Context, name string) (string, error) {
	if dir := os.Getenv("FLOTILLA_SANDBOX_BIN"); dir != "" {
		if _, err := os.Stat(dir); err != nil {
			return "", fmt.Errorf("FLOTILLA_SANDBOX_BIN: %w", err)
		}
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return filepath.Abs(path)
		}
	}
	binary, err := buildSandbox(ctx)
	if err != nil {
		return "", fmt.Errorf("building the sandbox: %w", err)
	}
	link := filepath.Join(filepath.Dir(binary), name)
	if err := os.Symlink(filepath.Base(binary), link); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return link, nil
}

func buildSandbox(ctx context.Context) (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	source := filepath.Join(root, controlPlaneModule)
	key, err := digest(source)
	if err != nil {
		return "", err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	binary := filepath.Join(cache, "flotilla", "sandbox-"+key, "sandbox")
	return binary, locked(ctx, binary, func() error {
		if _, err := os.Stat(binary); err == nil {
			return nil
		}
		mod, err := os.ReadFile(filepath.Join(source, "go.mod"))
		if err != nil {
			return err
		}
		version := kubernetesVersion.FindSubmatch(mod)
		if version == nil {
			return errors.New(controlPlaneModule + "/go.mod does not require k8s.io/kubernetes")
		}
		fmt.Fprintf(os.Stderr, "Building etcd, Kubernetes %s and kwok into %s.\n"+
			"This happens once and takes about 15 CPU-minutes.\n", version[1], filepath.Dir(binary))
		// Without a version, kubectl and Helm cannot parse the server's.
		ldflags := fmt.Sprintf("-ldflags=-s -w -X k8s.io/component-base/version.gitVersion=%s", version[1])
		if err := goBuild(ctx, source, ldflags, "-o", binary+".partial", "."); err != nil {
			return err
		}
		return os.Rename(binary+".partial", binary)
	})
}

// digest names the contents of a flat module.
func digest(dir string) (string, error) {
	sum := sha256.New()
	for _, pattern := range []string{"go.*", "*.go"} {
		files, err := filepath.Glob(filepath.Join(dir, pattern))
		if err != nil {
			return "", err
		}
		for _, file := range files {
			data, err := os.ReadFile(file)
			if err != nil {
				return "", err
			}
			sum.Write(data)
		}
	}
	return fmt.Sprintf("%x", sum.Sum(nil)[:6]), nil
}

// Flotilla returns $FLOTILLA_BIN, or else the path of a current build of cmd/flotilla.
func Flotilla(ctx context.Context) (string, error) {
	if path := os.Getenv("FLOTILLA_BIN"); path != "" {
		return filepath.Abs(path)
	}
	return Build(ctx, "./cmd/flotilla")
}

// Build compiles a static program, named from the repository's root, into
// bin/test. The path is stable so that Go links only after a change.
func Build(ctx context.Context, pkg string) (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	binary := filepath.Join(root, "bin", "test", filepath.Base(pkg))
	return binary, locked(ctx, binary, func() error { return goBuild(ctx, root, "-ldflags=-s -w", "-o", binary, pkg) })
}

func goBuild(ctx context.Context, dir string, args ...string) error {
	cmd := exec.CommandContext(ctx, "go", append([]string{"build", "-buildvcs=false"}, args...)...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "CGO_ENABLED=0")
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("go build %s: %w", args[len(args)-1], err)
	}
	return nil
}

// locked keeps test packages that run side by side from building the same file.
func locked(ctx context.Context, file string, build func() error) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	lock := flock.New(file + ".lock")
	if _, err := lock.TryLockContext(ctx, pollInterval); err != nil {
		return err
	}
	return errors.Join(build(), lock.Unlock())
}
