package train

import "fmt"

// Within returns an error that names a setting, unless its value is from low to high.
func Within[T int | float64](name string, value, low, high T) error {
	if value >= low && value <= high {
		return nil
	}
	return fmt.Errorf("%s is %g, and must be from %g to %g", name, float64(value), float64(low), float64(high))
}
