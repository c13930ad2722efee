package compare

import (
	"crypto/sha256"
	"sync"

	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// Memo remembers the verdicts on one Application's objects, so that each change is merged and dry-run once.
// The zero value is ready to use.
type Memo struct {
	mu       sync.Mutex
	verdicts map[apply.Key]remembered
	// expired says that nothing has been compared since the last Expire.
	expired bool
}

type remembered struct {
	fingerprint [sha256.Size]byte
	verdict
	unused bool
}

// Clear forgets all verdicts.
func (m *Memo) Clear() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.verdicts = nil
}

// Expire forgets the verdicts that can change while the object does not, and those on objects that have gone.
func (m *Memo) Expire() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for key, known := range m.verdicts {
		if known.provisional || known.unused && !m.expired {
			delete(m.verdicts, key)
		} else {
			known.unused = true
			m.verdicts[key] = known
		}
	}
	m.expired = true
}

func (m *Memo) recall(key apply.Key, fingerprint [sha256.Size]byte) (verdict, bool) {
	if m == nil {
		return verdict{}, false
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	known := m.verdicts[key]
	if m.expired = false; known.unused {
		known.unused = false
		m.verdicts[key] = known
	}
	return known.verdict, known.fingerprint == fingerprint
}

func (m *Memo) keep(key apply.Key, fingerprint [sha256.Size]byte, v verdict) {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.verdicts == nil {
		m.verdicts = map[apply.Key]remembered{}
	}
	m.verdicts[key] = remembered{fingerprint: fingerprint, verdict: v}
}
