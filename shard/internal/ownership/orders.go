package ownership

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/flotilla-dev/flotilla/election"
)

// AllControllers stands for every controller in Orders.Frozen.
const AllControllers = "*"

// Orders is what operators have asked of a fleet. It outlasts restarts.
type Orders struct {
	// Frozen names the controllers that must not work.
	Frozen []string `json:"frozen,omitempty"`
	// Excepted names roots, as "Kind namespace/name", that are served in spite of that while they are urgent.
	Excepted []string `json:"excepted,omitempty"`
	// Drained names the members that get no slots while another can take them.
	Drained []string `json:"drained,omitempty"`
}

// Freezes reports whether a controller must not work.
func (o Orders) Freezes(controller string) bool {
	return Covers(o.Frozen, controller)
}

// Covers reports whether one of the names stands for a controller: "a" does for "a" and for its part "a-b".
func Covers(names []string, controller string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return name == AllControllers || name == controller || strings.HasPrefix(controller, name+"-")
	})
}

// EncodeOrders returns the stored form.
func EncodeOrders(orders Orders) election.Orders {
	return election.Orders{Text: string(encode(orders)), Lasting: len(orders.Frozen) > 0}
}

// DecodeOrders reads the stored form. Orders that cannot be read freeze
// everything, since a brake must not come off by accident.
func DecodeOrders(stored string) (orders Orders, _ error) {
	if stored == "" {
		return orders, nil
	}
	if err := json.Unmarshal([]byte(stored), &orders); err != nil {
		return Orders{Frozen: []string{AllControllers}}, fmt.Errorf("the orders are damaged, which freezes the fleet: %w", err)
	}
	return orders, nil
}

// Standing holds the orders in force. Only later orders lift a freeze: their loss does not, nor an older copy from a backup.
type Standing struct {
	Orders
	version uint64
}

// Update takes in the next view.
func (s *Standing) Update(view election.View) {
	stored, _ := DecodeOrders(view.Orders)
	switch later := view.Orders != "" && view.OrdersVersion > s.version; {
	case later || len(s.Frozen) == 0:
		s.Orders = stored
	case view.OrdersVersion != s.version:
		s.Frozen = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.Frozen, stored.Frozen))))
	}
	s.version = view.OrdersVersion
}
