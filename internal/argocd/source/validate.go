package source

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd/source/repository"
)

var refName = regexp.MustCompile(`^[a-zA-Z0-9_-]+$`)

// Validate checks sources as they are written, without fetching them.
func Validate(sources []v1alpha1.ApplicationSource) error {
	if len(sources) == 0 {
		return repository.Invalid("spec.source or spec.sources is required")
	}
	refs := map[string]bool{}
	for i, source := range sources {
		err := validateSource(source)
		switch {
		case err != nil:
		case len(sources) == 1 && lendsOnly(source):
			err = errors.New("path or chart is required; the path . is the repository's root")
		case refs[source.Ref]:
			err = fmt.Errorf("ref %q is used twice", source.Ref)
		}
		if err != nil {
			return repository.Invalid("%s%w", label(sources, i), err)
		}
		refs[source.Ref] = source.Ref != ""
	}
	return nil
}

func validateSource(source v1alpha1.ApplicationSource) error {
	switch folder := path.Clean(source.Path); {
	case source.RepoURL == "":
		return errors.New("repoURL is required")
	case path.IsAbs(folder) || folder == ".." || strings.HasPrefix(folder, "../"):
		return fmt.Errorf("path %q is outside the repository", source.Path)
	case source.Ref != "" && !refName.MatchString(source.Ref):
		return fmt.Errorf("ref %q may hold only letters, digits, _ and -", source.Ref)
	case source.Ref != "" && source.Chart != "":
		return errors.New("ref cannot be set together with chart")
	}
	_, err := explicitType(source)
	return err
}

// explicitType returns the tool that a source names, or "". As in Argo CD, an empty block names none.
func explicitType(source v1alpha1.ApplicationSource) (v1alpha1.SourceType, error) {
	switch helm, kustomize, directory := isSet(source.Helm), isSet(source.Kustomize), isSet(source.Directory); {
	case source.Plugin != nil:
		return "", errors.New("plugin is not supported")
	case helm && kustomize || helm && directory || kustomize && directory:
		return "", errors.New("only one of helm, kustomize and directory can be set")
	case helm && source.Helm.Version != "" && source.Helm.Version != "v3" && source.Helm.Version != "v4":
		return "", fmt.Errorf("helm.version %q is not supported: charts are rendered by Helm 4", source.Helm.Version)
	case kustomize && source.Kustomize.Version != "":
		return "", errors.New("kustomize.version is not supported: there is one built-in Kustomize")
	case helm:
		return v1alpha1.SourceTypeHelm, nil
	case kustomize:
		return v1alpha1.SourceTypeKustomize, nil
	case directory:
		return v1alpha1.SourceTypeDirectory, nil
	}
	return "", nil
}

func isSet[T any](block *T) bool { return block != nil && !equality.Semantic.DeepEqual(block, new(T)) }

// lendsOnly tells a source that renders nothing, and is there for its ref.
func lendsOnly(source v1alpha1.ApplicationSource) bool {
	return source.Path == "" && source.Chart == "" && (source.Ref != "" || !strings.HasPrefix(source.RepoURL, "oci://"))
}

// label says which source a message is about, where there are several.
func label(sources []v1alpha1.ApplicationSource, i int) string {
	if len(sources) == 1 {
		return ""
	}
	return fmt.Sprintf("source %d of %d: ", i+1, len(sources))
}
