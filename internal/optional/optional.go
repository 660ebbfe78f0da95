// Package optional finds which optional interfaces a classifier implements by itself.
package optional

import "reflect"

// As returns c as the optional interface T, unless c may have inherited T's
// methods from an embedded field. Inherited methods would bypass the Classify of a wrapper
// that logs or redacts.
func As[T any](c any) (T, bool) {
	value, ok := c.(T)
	if !ok || embeds(reflect.TypeOf(c), reflect.TypeFor[T]()) {
		var none T
		return none, false
	}
	return value, true
}

// embeds reports whether t is a struct, or points to one, with an embedded field that
// implements the interface.
func embeds(t, iface reflect.Type) bool {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return false
	}
	for field := range t.Fields() {
		if !field.Anonymous {
			continue
		}
		if field.Type.Implements(iface) || reflect.PointerTo(field.Type).Implements(iface) {
			return true
		}
	}
	return false
}
