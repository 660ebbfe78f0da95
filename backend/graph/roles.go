package graph

// A Role is a way in which a program reads a parameter.
type Role int

// A backend can keep a parameter in the layout that its roles need.
const (
	LinearWeight Role = 1 << iota // the weight of OpLinear
	Table                         // the matrix of OpSelect
	Other
)

// Roles returns the ways in which the program reads each parameter, as a bit set for each name.
func (p *Program) Roles() map[string]Role {
	roles := map[string]Role{}
	for _, e := range p.Entries {
		addRole := func(node int, r Role) {
			if n := e.Nodes[node]; n.Op == OpParam {
				roles[n.Name] |= r
			}
		}
		for _, n := range e.Nodes {
			for place, arg := range n.Args {
				switch {
				case n.Op == OpLinear && place == 1:
					addRole(arg, LinearWeight)
				case n.Op == OpSelect && place == 0:
					addRole(arg, Table)
				default:
					addRole(arg, Other)
				}
			}
		}
		for _, output := range e.Outputs {
			addRole(output, Other)
		}
	}
	return roles
}
