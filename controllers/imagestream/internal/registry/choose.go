package registry

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	openshift "github.com/openshift/api/image/v1"

	"github.com/flotilla-dev/flotilla/internal/openshift/imagetag"
)

// maxTags is how many tags of a repository are imported.
const maxTags = 50

// versionTag matches such tags as 1.2, v1.2-rc1 and 1.2.3. Its group is the third number.
var versionTag = regexp.MustCompile(`^v?\d+\.\d+(\.\d+)?(?:-.+)?$`)

// The kinds of tags, in the order in which OpenShift takes them.
const (
	defaultTag = iota
	minorVersion
	fullVersion
	otherTag
)

type candidate struct {
	name    string
	kind    int
	version *semver.Version
}

func classify(tag string) candidate {
	if tag == openshift.DefaultImageTag {
		return candidate{name: tag, kind: defaultTag}
	}
	match := versionTag.FindStringSubmatch(tag)
	if match == nil {
		return candidate{name: tag, kind: otherTag}
	}
	switch version, err := semver.NewVersion(tag); {
	case err != nil:
		return candidate{name: tag, kind: otherTag}
	case match[1] == "":
		return candidate{tag, minorVersion, version}
	default:
		return candidate{tag, fullVersion, version}
	}
}

func compareCandidates(a, b candidate) int {
	order := cmp.Compare(a.kind, b.kind)
	if order == 0 && a.version != nil {
		order = b.version.Compare(a.version)
	}
	return cmp.Or(order, strings.Compare(a.name, b.name))
}

// choose returns the tags to import: the default one, the highest versions, and then others by name.
func choose(tags []string) (names []string) {
	var best []candidate
	for _, tag := range tags {
		if !imagetag.ValidTag(tag) {
			continue
		}
		next := classify(tag)
		if i, found := slices.BinarySearchFunc(best, next, compareCandidates); !found && i < maxTags {
			best = slices.Insert(best[:min(len(best), maxTags-1)], i, next)
		}
	}
	for _, c := range best {
		names = append(names, c.name)
	}
	return names
}
