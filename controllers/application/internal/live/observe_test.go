package live

import (
	"errors"
	"strconv"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
)

func TestCachedObjectsCostNoRequestAndAStrangersAreShownOnlyByName(t *testing.T) {
	f := newFixture(t)
	for name, instance := range map[string]string{"wanted": "shop", "surplus": "shop", "theirs": "bank"} {
		f.caches["ConfigMap"].Wrote(f.configMap(name, instance))
	}
	f.expect("surplus wanted", "nothing", refTo("wanted"))
	f.expect("surplus theirs wanted", "nothing", refTo("theirs"))
}

func TestAnObjectThatTheCacheLacksIsReadAndAnAbsenceIsRemembered(t *testing.T) {
	f := newFixture(t)
	f.store(f.configMap("unlabelled", "shop"))
	f.expect("unlabelled", "unlabelled later", refTo("unlabelled"), refTo("later"))
	f.store(f.configMap("later", "shop"))
	f.expect("nothing", "nothing", refTo("later"))
	f.view.Expire()
	f.expect("later", "later", refTo("later"))
}

func TestManyMissingObjectsCostOneList(t *testing.T) {
	f := newFixture(t)
	f.store(f.configMap("7", "shop"))
	var refs []compare.Ref
	for i := range manyReads {
		refs = append(refs, refTo(strconv.Itoa(i)))
	}
	f.expect("7", "* 7", refs...)
}

func TestOwnWritesAndDeletionsAreSeenBeforeTheWatchShowsThem(t *testing.T) {
	f := newFixture(t)
	obj := f.configMap("a", "shop")
	f.expect("nothing", "a", refTo("a"))
	f.inSession(func(s *Session) { s.Wrote(obj) })
	f.expect("a", "nothing", refTo("a"))
	f.inSession(func(s *Session) {
		_, err := s.Reread(t.Context(), obj)
		f.must(err)
	})
	f.expect("nothing", "a", refTo("a"))
	successor := obj.DeepCopy()
	successor.SetUID("successor")
	f.caches["ConfigMap"].Wrote(successor)
	f.expect("a", "nothing", refTo("a"))
}

func TestAKindThatIsBeingListedIsPendingAndWakesItsApplication(t *testing.T) {
	f := newFixture(t)
	listed := make(chan struct{})
	f.caches["ConfigMap"].listed = listed
	f.expect("pending", "nothing", refTo(""))
	close(listed)
	if !t.Failed() {
		<-f.woken
		f.expect("nothing", "nothing", refTo(""))
	}
}

func TestAKindThatCannotBeListedIsNotEmptyAndHidesNoOther(t *testing.T) {
	f := newFixture(t)
	f.caches["ConfigMap"].Wrote(f.configMap("a", "shop"))
	f.caches["Secret"].err = apierrors.NewServiceUnavailable("down")
	secret := refTo("a")
	secret.Kind = "Secret"
	found, err := f.observe(secret, refTo("a"))
	partly, ok := errors.AsType[*compare.Unreadable](err)
	if !ok || found != nil || len(partly.Kinds) != 1 || partly.Kinds[schema.GroupKind{Kind: "Secret"}] == nil || partly.Rest[refTo("a").Key] == nil {
		t.Errorf("found %v, error %v", found, err)
	}
}

func TestAHardRefreshListsAgainWhatTheCacheHasMissed(t *testing.T) {
	f := newFixture(t)
	f.store(f.configMap("missed", "shop"))
	f.expect("nothing", "nothing", refTo(""))
	f.view.Doubt()
	f.expect("pending", "*", refTo(""))
	if relists := f.caches["ConfigMap"].relists; relists != 1 {
		t.Errorf("%d relists", relists)
	}
	f.expect("nothing", "nothing", refTo(""))
}

func TestAChangeWakesOnlyTheApplicationThatTracksItsObject(t *testing.T) {
	f := newFixture(t)
	f.expect("nothing", "nothing", refTo(""))
	f.view.Changes()
	for instance, want := range map[string]int{"bank": 0, "shop": 1} {
		obj, before := f.configMap("a", instance), len(f.woken)
		f.caches["ConfigMap"].OnChange(obj, obj.DeepCopy())
		if changes := f.view.Changes(); len(changes) != want || (len(f.woken) > before) != (want > 0) {
			t.Errorf("%s: %d changes and %d wakes", instance, len(changes), len(f.woken)-before)
		}
	}
}

func TestAKindIsWatchedUntilASweepFindsItUnused(t *testing.T) {
	f := newFixture(t)
	f.expect("nothing", "nothing", refTo(""))
	for sweeps, want := range []bool{false, true} {
		if f.view.Sweep(); f.caches["ConfigMap"].stopped != want {
			t.Errorf("after %d sweeps, stopped is %t", sweeps+1, !want)
		}
	}
	if f.view.Close(); len(f.view.clusters.Stats()) > 0 {
		t.Error("the connection outlasts its last Application")
	}
}
