package ngram

import (
	"iter"
	"math"
	"slices"
)

// weights holds a row for each of Linear's features. A row is known by a number above 0.
type weights interface {
	newRow() int32
	// add changes one weight. Training updates only those that exist, so adding 0 makes one.
	add(row int32, class int, amount float32)
	get(row int32, class int) float32
	// saved yields at least one of a row's weights, and all that are not zero.
	saved(row int32) iter.Seq2[int, float64]
	// sum adds some rows, times a value, to scores, which has paddedWidth places.
	sum(scores []float32, rows []int32, value float32)
	// optimiser returns a function that takes an AdaGrad step. No weight may be made after it.
	optimiser() func(rows []int32, value float32, gradients []gradient, rate float32)
}

// A gradient is that of the loss with respect to one class's score.
type gradient struct {
	class int
	value float32
}

// maxDenseClasses is the most classes for which every feature has a weight for each. With
// more, the model would be out of all proportion to its training data.
const maxDenseClasses = 128

// newWeights returns weights with no rows: dense ones, or sparse if there are many classes. Row 0
// is reserved, so that 0 can mean no row.
func newWeights(classes int) weights {
	if classes > maxDenseClasses {
		return &sparseWeights{classes: classes, rows: make([][]sparseWeight, 1)}
	}
	width := paddedWidth(classes)
	return &denseWeights{classes: classes, width: width, values: make([]float32, width)}
}

// lanes is how many classes are summed at once.
const lanes = 8

// paddedWidth rounds a number of classes up to whole lanes.
func paddedWidth(classes int) int { return (classes + lanes - 1) / lanes * lanes }

// initialSquares starts AdaGrad's sums of squared gradients. It holds rare features near 0.
const initialSquares = 0.02

// adaGrad updates a weight, and its sum of squared gradients.
func adaGrad(weight, squares *float32, g, rate float32) {
	*squares += g * g
	*weight -= rate * g / float32(math.Sqrt(float64(initialSquares+*squares)))
}

// denseWeights has a weight for every class in every row. A row is known by its offset.
type denseWeights struct {
	classes int
	width   int // of a row, with its padding
	values  []float32
}

func (d *denseWeights) newRow() int32 {
	row := int32(len(d.values))
	d.values = append(d.values, make([]float32, d.width)...)
	return row
}

func (d *denseWeights) add(row int32, class int, amount float32) { d.values[int(row)+class] += amount }

func (d *denseWeights) get(row int32, class int) float32 { return d.values[int(row)+class] }

func (d *denseWeights) saved(row int32) iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		for class, weight := range d.values[row:][:d.classes] {
			if weight == 0 && class > 0 {
				continue
			}
			if !yield(class, float64(weight)) {
				return
			}
		}
	}
}

func (d *denseWeights) sum(scores []float32, rows []int32, value float32) {
	for first := 0; first < d.width; first += lanes {
		// Separate variables stay in registers, which an array would not.
		var s0, s1, s2, s3, s4, s5, s6, s7 float32
		values := d.values[first:]
		for _, row := range rows {
			w := (*[lanes]float32)(values[row:])
			s0 += w[0]
			s1 += w[1]
			s2 += w[2]
			s3 += w[3]
			s4 += w[4]
			s5 += w[5]
			s6 += w[6]
			s7 += w[7]
		}
		for lane, total := range [lanes]float32{s0, s1, s2, s3, s4, s5, s6, s7} {
			scores[first+lane] += value * total
		}
	}
}

func (d *denseWeights) optimiser() func([]int32, float32, []gradient, float32) {
	allSquares := make([]float32, len(d.values))
	return func(rows []int32, value float32, gradients []gradient, rate float32) {
		for _, g := range gradients {
			scaled := value * g.value
			values := d.values[g.class:]
			squares := allSquares[g.class:]
			for _, row := range rows {
				adaGrad(&values[row], &squares[row], scaled, rate)
			}
		}
	}
}

// sparseWeights gives a feature weights only for the classes that it was seen with, so there
// are never more weights than occurrences of features.
type sparseWeights struct {
	classes int
	rows    [][]sparseWeight // each sorted by class
}

type sparseWeight struct {
	class int32
	value float32
}

func (s *sparseWeights) newRow() int32 {
	s.rows = append(s.rows, nil)
	return int32(len(s.rows) - 1)
}

func (s *sparseWeights) find(row int32, class int) (place int, found bool) {
	return slices.BinarySearchFunc(s.rows[row], class, func(w sparseWeight, class int) int { return int(w.class) - class })
}

func (s *sparseWeights) add(row int32, class int, amount float32) {
	place, found := s.find(row, class)
	if !found {
		s.rows[row] = slices.Insert(s.rows[row], place, sparseWeight{class: int32(class)})
	}
	s.rows[row][place].value += amount
}

func (s *sparseWeights) get(row int32, class int) float32 {
	if place, found := s.find(row, class); found {
		return s.rows[row][place].value
	}
	return 0
}

func (s *sparseWeights) saved(row int32) iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		for _, w := range s.rows[row] {
			if !yield(int(w.class), float64(w.value)) {
				return
			}
		}
	}
}

func (s *sparseWeights) sum(scores []float32, rows []int32, value float32) {
	for _, row := range rows {
		for _, w := range s.rows[row] {
			scores[w.class] += value * w.value
		}
	}
}

func (s *sparseWeights) optimiser() func([]int32, float32, []gradient, float32) {
	squares := make([][]float32, len(s.rows))
	for row := range s.rows {
		squares[row] = make([]float32, len(s.rows[row]))
	}
	byClass := make([]float32, s.classes)
	return func(rows []int32, value float32, gradients []gradient, rate float32) {
		clear(byClass)
		for _, g := range gradients {
			byClass[g.class] = value * g.value
		}
		for _, row := range rows {
			for i := range s.rows[row] {
				w := &s.rows[row][i]
				if g := byClass[w.class]; g != 0 {
					adaGrad(&w.value, &squares[row][i], g, rate)
				}
			}
		}
	}
}
