package erc_test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	assignmentInHeader = "an assignment belongs on its own line, above the if"
	statementInHeader  = "an if header may only declare what its condition tests"
	orOverErrors       = "cmp.Or runs every call before it picks an error: check each error where it arises"
)

func TestSourceHasPlainStatements(t *testing.T) {
	checked := 0
	err := filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		hidden := path != "." && strings.HasPrefix(entry.Name(), ".")
		if entry.IsDir() && (hidden || entry.Name() == "testdata") {
			return fs.SkipDir
		}
		if !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return nil
		}
		positions := token.NewFileSet()
		file, err := parser.ParseFile(positions, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		checked++
		for _, f := range styleFaults(file) {
			t.Errorf("%s: %s", positions.Position(f.at), f.rule)
		}
		return nil
	})
	require.NoError(t, err)
	assert.Greater(t, checked, 100)
}

func TestStyleFaultsAreFound(t *testing.T) {
	for statement, want := range map[string]string{
		`if err := f(); err != nil {}`:                 "",
		`if v, ok := m[k]; ok {}`:                      "",
		`name = cmp.Or(name, "none")`:                  "",
		`return cmp.Or(compare(a, b), a.n-b.n)`:        "",
		`if err = f(); err != nil {}`:                  assignmentInHeader,
		`if a {} else if n += 2; n > 3 {}`:             assignmentInHeader,
		`if delete(m, k); done {}`:                     statementInHeader,
		`if n++; n > 3 {}`:                             statementInHeader,
		`return cmp.Or(err, f())`:                      orOverErrors,
		`f(cmp.Or(f(), closeErr))`:                     orOverErrors,
		`f(cmp.Or(ctx.Err(), f()))`:                    orOverErrors,
		`f(cmp.Or(f(), erc.ErrTooLarge))`:              orOverErrors,
		`if err := cmp.Or(f(), g()); err != nil{}`:     orOverErrors,
		`_ = func() error { return cmp.Or(f(), g()) }`: orOverErrors,
	} {
		source := fmt.Sprintf("package p; func _() int { %s }", statement)
		file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution)
		require.NoError(t, err)
		got := ""
		for _, f := range styleFaults(file) {
			got += f.rule
		}
		assert.Equal(t, want, got, statement)
	}
}

type styleFault struct {
	at   token.Pos
	rule string
}

func styleFaults(file *ast.File) []styleFault {
	var faults []styleFault
	ast.PreorderStack(file, nil, func(node ast.Node, parents []ast.Node) bool {
		var rule string
		switch node := node.(type) {
		case *ast.IfStmt:
			rule = headerFault(node.Init)
		case *ast.CallExpr:
			if types.ExprString(node.Fun) == "cmp.Or" && givesAnError(node, parents) {
				rule = orOverErrors
			}
		}
		if rule != "" {
			faults = append(faults, styleFault{at: node.Pos(), rule: rule})
		}
		return true
	})
	return faults
}

func headerFault(header ast.Stmt) string {
	switch header := header.(type) {
	case nil:
		return ""
	case *ast.AssignStmt:
		if header.Tok == token.DEFINE {
			return ""
		}
		return assignmentInHeader
	default:
		return statementInHeader
	}
}

// givesAnError judges a call by its arguments and by where its result goes. Names stand in
// for types, which would need every package compiled for every system.
func givesAnError(call *ast.CallExpr, parents []ast.Node) bool {
	if slices.ContainsFunc(call.Args, looksLikeAnError) {
		return true
	}
	switch parent := parents[len(parents)-1].(type) {
	case *ast.AssignStmt:
		i := slices.Index(parent.Rhs, ast.Expr(call))
		return i >= 0 && looksLikeAnError(parent.Lhs[i])
	case *ast.ReturnStmt:
		isLast := parent.Results[len(parent.Results)-1] == call
		return isLast && returnsAnError(parents)
	}
	return false
}

var errorName = regexp.MustCompile(`^(err\d*|[eE]rr[A-Z]\w*|\w*Err|Errorf)$`)

func looksLikeAnError(e ast.Expr) bool {
	switch e := e.(type) {
	case *ast.Ident:
		return errorName.MatchString(e.Name)
	case *ast.SelectorExpr:
		return looksLikeAnError(e.Sel) || types.ExprString(e) == "errors.New"
	case *ast.CallExpr:
		return looksLikeAnError(e.Fun)
	}
	return false
}

// returnsAnError reports whether the last result of the innermost function is an error.
func returnsAnError(parents []ast.Node) bool {
	var results []*ast.Field
	for _, node := range slices.Backward(parents) {
		if literal, ok := node.(*ast.FuncLit); ok {
			results = literal.Type.Results.List
			break
		}
		if declaration, ok := node.(*ast.FuncDecl); ok {
			results = declaration.Type.Results.List
			break
		}
	}
	return types.ExprString(results[len(results)-1].Type) == "error"
}
