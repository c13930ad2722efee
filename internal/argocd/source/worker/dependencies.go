package worker

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/flotilla-dev/flotilla/internal/argocd/source/render"
)

const (
	maxDependencyDepth = 20
	// placeholderKey annotates an empty chart that stands for a dependency until it is known to be enabled.
	placeholderKey = "flotilla.dev/placeholder"
)

var errNesting = fmt.Errorf("the chart's dependencies are nested more than %d deep, or in a circle", maxDependencyDepth)

// A folder is where a chart's files are.
type folder struct {
	files    render.Files
	path     string
	packaged bool
}

// load returns the chart with its enabled dependencies at every depth, each at a version that its parent declares.
// Helm itself fetches only the first level, and silently renders the wrong version, or leaves a chart out.
func (h helm) load(values map[string]any) (*chart.Chart, error) {
	enabled := map[string]bool{}
	for range maxDependencyDepth {
		at := folder{render.Files{Ask: h.ask}, h.job.Dir, h.job.Source.Chart != ""}
		loaded, err := loadChart(at)
		if err != nil {
			return nil, err
		}
		if loaded.Metadata.Type == "library" {
			return nil, fmt.Errorf("%s is a library chart, which renders nothing", loaded.Name())
		}
		if err := complete(loaded, at, "", enabled); err != nil {
			return nil, err
		}
		if err := chartutil.ProcessDependencies(loaded, values); err != nil {
			return nil, fmt.Errorf("the chart's dependencies: %w", err)
		}
		if !notePlaceholders(loaded, enabled) {
			return loaded, nil
		}
	}
	return nil, errNesting
}

// notePlaceholders reports whether Helm has kept any, which makes their dependencies enabled ones.
func notePlaceholders(parent *chart.Chart, enabled map[string]bool) (found bool) {
	for _, child := range parent.Dependencies() {
		if id, ok := child.Metadata.Annotations[placeholderKey]; ok {
			enabled[id], found = true, true
		}
		found = notePlaceholders(child, enabled) || found
	}
	return found
}

// complete gives a chart one dependency for each that it declares. id names the chart among all that are loaded.
func complete(parent *chart.Chart, at folder, id string, enabled map[string]bool) error {
	if strings.Count(id, "/") > maxDependencyDepth {
		return errNesting
	}
	vendored, declared := parent.Dependencies(), parent.Metadata.Dependencies
	// A chart in the charts folder that Chart.yaml does not name is rendered too.
	children := slices.DeleteFunc(slices.Clone(vendored), func(c *chart.Chart) bool {
		return slices.ContainsFunc(declared, func(d *chart.Dependency) bool { return d.Name == c.Name() })
	})
	for _, child := range children {
		if err := complete(child, at.subchart(child), id+"/"+child.Name(), enabled); err != nil {
			return fmt.Errorf("charts/%s: %w", child.Name(), err)
		}
	}
	chosen := make([]*chart.Chart, len(declared))
	for i, wanted := range declared {
		childID := id + "/" + cmp.Or(wanted.Alias, wanted.Name)
		child, childAt, err := dependency(parent, at, wanted, id == "", enabled[childID])
		if child == nil && err == nil {
			child = &chart.Chart{Metadata: &chart.Metadata{
				Name: wanted.Name, Version: fmt.Sprint("0.0.0-placeholder.", i), Annotations: map[string]string{placeholderKey: childID},
			}}
		}
		if chosen[i] = child; err == nil && !slices.Contains(children, child) {
			children = append(children, child)
			err = complete(child, childAt, childID, enabled)
		}
		if err != nil {
			return fmt.Errorf("dependency %s in Chart.yaml: %w", wanted.Name, err)
		}
	}
	parent.SetDependencies(children...)
	return pin(declared, chosen, children)
}

// pin makes Helm, which takes the first chart in a dependency's range, take the one that was chosen.
func pin(declared []*chart.Dependency, chosen, children []*chart.Chart) error {
	for i, wanted := range declared {
		taken := func() bool {
			first := slices.IndexFunc(children, func(c *chart.Chart) bool {
				return c.Name() == wanted.Name && chartutil.IsCompatibleRange(wanted.Version, c.Metadata.Version)
			})
			return first >= 0 && children[first].Metadata.Version == chosen[i].Metadata.Version
		}
		if taken() {
			continue
		}
		if wanted.Version = chosen[i].Metadata.Version; !taken() {
			return fmt.Errorf("dependency %s in Chart.yaml: Helm cannot tell version %s from another that the chart uses", wanted.Name, wanted.Version)
		}
	}
	return nil
}

func (f folder) subchart(c *chart.Chart) folder {
	f.path = path.Join(f.path, "charts", c.Name())
	return f
}

// dependency may return no chart for one that is not known to be enabled, since published charts often lack those.
func dependency(parent *chart.Chart, at folder, wanted *chart.Dependency, top, enabled bool) (*chart.Chart, folder, error) {
	var stale *chart.Chart
	for _, vendored := range parent.Dependencies() {
		if fits(wanted, vendored.Name(), vendored.Metadata.Version) {
			return vendored, at.subchart(vendored), nil
		}
		if vendored.Name() == wanted.Name && !slices.ContainsFunc(parent.Metadata.Dependencies, func(other *chart.Dependency) bool {
			return fits(other, vendored.Name(), vendored.Metadata.Version)
		}) {
			stale = vendored
		}
	}
	// The chart's own values can switch it on where one condition comes before another, or before tags.
	undecided := strings.Contains(wanted.Condition, ",") || wanted.Condition != "" && len(wanted.Tags) > 0
	if !enabled && !undecided && (!top || stale != nil) {
		return nil, at, nil
	}
	if stale != nil {
		return nil, at, fmt.Errorf("the charts folder has version %s, not %s: run helm dependency update", stale.Metadata.Version, wanted.Version)
	}
	at, err := locate(at, wanted, parent.Lock)
	if err != nil {
		return nil, at, err
	}
	loaded, err := loadChart(at)
	// A registry also has tags that are no versions, and the replica has checked those that are.
	if err == nil && (loaded.Name() != wanted.Name || !at.packaged && !fits(wanted, loaded.Name(), loaded.Metadata.Version)) {
		err = fmt.Errorf("%s has %s version %s, not %s", wanted.Repository, loaded.Name(), loaded.Metadata.Version, wanted.Version)
	}
	return loaded, at, err
}

func locate(parent folder, wanted *chart.Dependency, lock *chart.Lock) (folder, error) {
	if wanted.Repository == "" {
		return parent, errors.New("it is not in the charts folder, and names no repository")
	}
	if local, ok := strings.CutPrefix(wanted.Repository, "file://"); ok {
		if path.IsAbs(local) {
			return parent, fmt.Errorf("%s: it is outside the repository", local)
		}
		return folder{parent.files, path.Join(parent.path, local), false}, nil
	}
	origin := render.Origin{URL: wanted.Repository, Chart: wanted.Name, Revision: wanted.Version}
	if lock != nil {
		i := slices.IndexFunc(lock.Dependencies, func(locked *chart.Dependency) bool { return locked != nil && fits(wanted, locked.Name, locked.Version) })
		if i < 0 {
			return parent, errors.New("the lock file does not match it: run helm dependency update")
		}
		origin.Revision = lock.Dependencies[i].Version
	}
	return folder{render.Files{Ask: parent.files.Ask, Origin: origin}, ".", true}, nil
}

// fits also tells builds apart, where the dependency names one after a plus sign.
func fits(wanted *chart.Dependency, name, version string) bool {
	if name != wanted.Name || wanted.Version == "" || wanted.Version == "*" {
		return name == wanted.Name
	}
	_, build, pinned := strings.Cut(wanted.Version, "+")
	pinned = pinned && !strings.ContainsAny(wanted.Version, "^~<>|, ")
	return chartutil.IsCompatibleRange(wanted.Version, version) && (!pinned || strings.HasSuffix(version, "+"+build))
}
