//go:build libtorch

package torch

import (
	"context"
	"fmt"
	"unsafe"

	"github.com/sugarme/gotch/libtch"

	"github.com/erc/erc/backend/graph"
)

type trainer struct{ *runner }

func (t trainer) Accumulate(ctx context.Context, entry string, in graph.Inputs, seed uint64) error {
	e, err := t.program.Check(entry, in)
	if err != nil {
		return err
	}
	if _, ok := e.Outputs[graph.Loss]; !ok {
		return fmt.Errorf("torch: entry %s has no output %q to train on", entry, graph.Loss)
	}
	stop, freeStop := stopFlag(ctx)
	defer freeStop()
	return t.do(ctx, func(s *scope) error {
		s.op(func(*tensor) { setSeed(seed) })
		libtch.AtGradSetEnabled(1)
		p := pass{scope: s, entry: e, in: in, params: t.params, training: true, stop: stop}
		outputs := p.forward(ctx)
		s.op(func(*tensor) { libtch.AtBackward(outputs[graph.Loss], 0, 0) })
		libtch.AtGradSetEnabled(0)
		for name, output := range outputs {
			sum := s.op(func(out *tensor) { libtch.AtgSum(out, output, float64Type) })
			if earlier, ok := t.losses[name]; ok {
				s.binary(libtch.AtgAdd_, earlier, sum)
			} else if s.err == nil {
				t.losses[name] = s.keep(sum)
			}
		}
		return nil
	})
}

func (t trainer) Step(ctx context.Context, u graph.AdamW) error {
	return t.do(ctx, func(s *scope) error {
		groups := make([][slots][]tensor, len(u.Groups))
		var gradients []tensor
		var changed []*param
		for i, g := range u.Groups {
			for _, name := range g.Params {
				p, err := t.find(graph.Gradient, name)
				if err != nil {
					return err
				}
				changed = append(changed, p)
				for slot, handle := range p.slot {
					groups[i][slot] = append(groups[i][slot], handle)
				}
			}
			gradients = append(gradients, groups[i][graph.Gradient]...)
		}
		var divisor tensor
		if u.Clip > 0 {
			divisor = s.clipDivisor(gradients, u.Clip)
		}
		for i, g := range u.Groups {
			if len(g.Params) > 0 {
				s.adamW(groups[i], divisor, u, g)
			}
		}
		s.refreshBF16(changed...)
		return nil
	})
}

func (t trainer) Losses(ctx context.Context) (map[string]float64, error) {
	losses := map[string]float64{}
	err := t.do(ctx, func(s *scope) error {
		defer t.dropLosses()
		for name, sum := range t.losses {
			s.op(func(*tensor) {
				var value float64
				libtch.AtCopyData(sum, unsafe.Pointer(&value), 1, 8)
				losses[name] = value
			})
		}
		return nil
	})
	return losses, err
}

func (t trainer) Read(ctx context.Context, slot graph.Slot, name string) (result graph.Tensor, err error) {
	err = t.do(ctx, func(s *scope) error {
		p, err := t.find(slot, name)
		if err != nil {
			return err
		}
		result = s.read(p.slot[slot])
		return nil
	})
	return result, err
}

func (t trainer) Write(ctx context.Context, slot graph.Slot, name string, value graph.Tensor) error {
	return t.do(ctx, func(s *scope) error {
		p, err := t.find(slot, name)
		if err != nil {
			return err
		}
		checked, err := p.Read(graph.WeightMap{name: value})
		if err != nil {
			return err
		}
		source := onHost(s, checked.Data, float32Type, checked.Shape...)
		s.op(func(*tensor) { libtch.AtCopy_(p.slot[slot], source) })
		s.refreshBF16(p)
		return nil
	})
}

func (t trainer) find(slot graph.Slot, name string) (*param, error) {
	p, ok := t.params[name]
	if !ok || slot < 0 || slot >= slots {
		return nil, fmt.Errorf("torch: %w %s in slot %d", graph.ErrNoWeight, name, slot)
	}
	return p, nil
}
