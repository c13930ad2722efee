package worker

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-dev/flotilla/internal/argocd/source/render"
	"github.com/flotilla-dev/flotilla/internal/manifest"
)

const mountPrefix = "/repository-"

func mountPoint(i int) string { return mountPrefix + strconv.Itoa(i) }

// kustomizeFiles is all that Kustomize sees: the source's tree and its remote bases, each at a mount point. It edits
// kustomizations as they are read.
type kustomizeFiles struct {
	filesys.FileSystem // nil: a build only reads, by the methods below

	job        render.Job
	ask        render.Ask
	mounts     []render.Origin
	usedSchema bool
	// failure is kept because Kustomize takes a kustomization that it cannot read for one that is absent.
	failure error
}

func (k *kustomizeFiles) locate(name string) (files render.Files, mount, rest string, _ error) {
	number, rest, _ := strings.Cut(strings.TrimPrefix(path.Clean(filepath.ToSlash(name)), mountPrefix), "/")
	i, err := strconv.Atoi(number)
	if err != nil || i < 0 || i >= len(k.mounts) {
		return files, "", "", fmt.Errorf("%s: it is outside the repository", name)
	}
	return render.Files{Ask: k.ask, Origin: k.mounts[i]}, mountPoint(i), cmp.Or(rest, "."), nil
}

func (k *kustomizeFiles) CleanedAbs(name string) (filesys.ConfirmedDir, string, error) {
	files, mount, rest, err := k.locate(name)
	if err != nil {
		return "", "", err
	}
	found, err := files.Find(rest)
	if resolved := path.Join(mount, found.Path); err == nil && !found.Dir {
		return filesys.ConfirmedDir(path.Dir(resolved)), path.Base(resolved), nil
	}
	return filesys.ConfirmedDir(path.Join(mount, found.Path)), "", err
}

func (k *kustomizeFiles) Exists(name string) bool {
	_, _, err := k.CleanedAbs(name)
	return err == nil
}

func (k *kustomizeFiles) IsDir(name string) bool {
	_, file, err := k.CleanedAbs(name)
	return err == nil && file == ""
}

// RemoveAll is how Kustomize cleans up after a clone of its own, which cannot succeed here.
func (*kustomizeFiles) RemoveAll(string) error { return errors.ErrUnsupported }

func (k *kustomizeFiles) ReadFile(name string) ([]byte, error) {
	files, mount, rest, err := k.locate(name)
	if err != nil {
		return nil, err
	}
	data, err := files.ReadFile(rest)
	if !slices.Contains(konfig.RecognizedKustomizationFileNames(), path.Base(rest)) || errors.Is(err, fs.ErrNotExist) {
		return data, err
	}
	if err == nil {
		if data, err = k.adapt(path.Join(mount, path.Dir(rest)), data); err != nil {
			err = fmt.Errorf("%s: %w", rest, err)
		}
	}
	k.failure = cmp.Or(k.failure, err)
	return data, err
}

// adapt applies the Application's edits to its own kustomization, and points remote bases at mounts.
func (k *kustomizeFiles) adapt(folder string, data []byte) ([]byte, error) {
	documents, err := manifest.Documents(data)
	if err != nil || len(documents) == 0 {
		return data, err
	}
	var kustomization types.Kustomization
	isOwn := folder == path.Join(mountPoint(0), k.job.Dir)
	if err := kustomization.Unmarshal(documents[0].JSON); err != nil {
		if isOwn {
			return nil, err
		}
		return data, nil // it may be a resource or data that only has that name
	}
	if len(kustomization.HelmCharts)+len(kustomization.HelmChartInflationGenerator) > 0 {
		return nil, errors.New("helmCharts is not supported: use a Helm source")
	}
	k.usedSchema = k.usedSchema || len(kustomization.OpenAPI) > 0
	kustomization.FixKustomization()
	changed := isOwn && k.job.Source.Kustomize != nil
	if changed {
		if err := k.edit(&kustomization); err != nil {
			return nil, err
		}
	}
	mounted, err := k.mountRemotes(folder, &kustomization)
	if err != nil || !changed && !mounted {
		return data, err
	}
	return yaml.Marshal(kustomization)
}

func (k *kustomizeFiles) mountRemotes(folder string, kustomization *types.Kustomization) (mounted bool, _ error) {
	for _, entries := range [][]string{kustomization.Resources, kustomization.Components, kustomization.Generators, kustomization.Transformers, kustomization.Validators} {
		for i, entry := range entries {
			if strings.HasPrefix(strings.TrimPrefix(strings.ToLower(entry), "git::"), "file://") {
				return false, fmt.Errorf("%s: it is outside the repository", entry)
			}
			origin, within, ok := remoteBase(entry)
			if !ok {
				continue
			}
			if !slices.Contains(k.mounts, origin) {
				k.mounts = append(k.mounts, origin)
			}
			toRoot := strings.Repeat("../", strings.Count(folder, "/"))
			entries[i], mounted = path.Join(toRoot, mountPoint(slices.Index(k.mounts, origin)), path.Clean("/"+within)), true
		}
	}
	return mounted, nil
}
