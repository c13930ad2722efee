package live

import "bytes"

// What Go's maps, slices and strings take beside the text that they hold.
const (
	mapCost   = 340
	entryCost = 48
	itemCost  = 48
)

// SizeOfJSON estimates the memory that a JSON document takes once it is decoded. It errs on the high side,
// since it also counts the punctuation within strings.
func SizeOfJSON(text []byte) int64 {
	count := func(c byte) int { return bytes.Count(text, []byte{c}) }
	return int64(len(text) + mapCost*count('{') + entryCost*count(':') + itemCost*(count(',')+count('[')))
}

// SizeOf estimates the memory that a decoded JSON value takes.
func SizeOf(value any) (size int64) {
	switch value := value.(type) {
	case string:
		return int64(len(value))
	case []any:
		for _, item := range value {
			size += itemCost + SizeOf(item)
		}
	case map[string]any:
		size = mapCost
		for name, field := range value {
			size += entryCost + int64(len(name)) + SizeOf(field)
		}
		if len(value) > 8 { // It has outgrown its first group of slots.
			size += int64(itemCost * len(value))
		}
	}
	return size
}
