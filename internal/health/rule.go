package health

import (
	"cmp"
	"fmt"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
)

// ruleCost bounds one expression's work on a tenant's object. It is a tenth of what the API server allows a validation.
const ruleCost = 100_000

// Rule is an operator's HealthRule, ready to run.
type Rule struct {
	// A program is nil if the rule lacks that expression.
	inProgress, failed, current, message cel.Program
	// Err is why the rule is invalid. It then calls nothing healthy.
	Err error
}

// Compile prepares a rule.
func Compile(rule workload.HealthRule) *Rule {
	env, err := cel.NewEnv(cel.OptionalTypes(), cel.Variable("metadata", cel.DynType), cel.Variable("spec", cel.DynType), cel.Variable("status", cel.DynType))
	r := &Rule{Err: err}
	compile := func(field, expression string, result *cel.Type) (program cel.Program) {
		if expression == "" || r.Err != nil {
			return nil
		}
		ast, issues := env.Compile(expression)
		switch err = issues.Err(); {
		case err != nil:
		case !ast.OutputType().IsAssignableType(result):
			err = fmt.Errorf("it gives a %s, and not a %s", ast.OutputType(), result)
		default:
			program, err = env.Program(ast, cel.CostLimit(ruleCost))
		}
		if err != nil {
			r.Err = fmt.Errorf("%s: %w", field, err)
		}
		return program
	}
	r.inProgress, r.failed = compile("inProgress", rule.InProgress, cel.BoolType), compile("failed", rule.Failed, cel.BoolType)
	r.current, r.message = compile("current", rule.Current, cel.BoolType), compile("message", rule.Message, cel.StringType)
	return r
}

// Judge says how a copy runs. An expression that fails, as on a field that is not there yet, does not hold.
func (r *Rule) Judge(object *unstructured.Unstructured) workload.Health {
	evaluate := func(program cel.Program) (result ref.Val) {
		if program != nil {
			result, _, _ = program.Eval(object.Object)
		}
		return result
	}
	health := inProgress("it does not meet the operator's rule for its kind yet")
	switch observed, found, _ := unstructured.NestedInt64(object.Object, "status", "observedGeneration"); {
	case r.Err != nil:
		return workload.Health{Status: workload.HealthUnknown, Message: "the health rule for its kind is invalid: ask the operator"}
	case found && observed < object.GetGeneration():
		return inProgress("its controller has not seen this revision yet")
	case evaluate(r.inProgress) == types.True:
	case evaluate(r.failed) == types.True:
		health = workload.Health{Status: workload.HealthFailed, Message: "it has failed, by the operator's rule for its kind"}
	case evaluate(r.current) == types.True:
		return workload.Health{Status: workload.HealthCurrent}
	}
	message, _ := evaluate(r.message).(types.String)
	health.Message = cmp.Or(string(message), health.Message)
	return health
}
