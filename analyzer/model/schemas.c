// A schema says only which tensors an operator may change. PyTorch's tags and the table here say
// which elements it surely touches. An operator that is in neither has no certain read.
#include "analyzer/model/schemas.h"

enum {
    WHOLE = 1,      // it touches each element of each tensor
    MOVES = 2,      // it only moves or masks values, which may rightly be unwritten
    OVERWRITES = 4, // it does not read the tensor that it changes
    USES = 8,       // it computes with some elements of each input
    PRODUCT = 16,   // cuBLAS runs it, whose parameters need not show the addresses
    RAGGED = 32,    // it may leave a part of its result unwritten
};

// clang-format off
static const struct {
    unsigned traits;
    const char *names; // without "aten::", "_foreach_" and a final "_"; a space follows each
} families[] = {
    {WHOLE | PRODUCT, " mm bmm addmm baddbmm _addmm_activation mv addmv dot vdot _int_mm "},
    {WHOLE, " sum nansum mean prod min max amin amax aminmax argmin argmax all any norm "
            "linalg_vector_norm var std var_mean std_mean cumsum cumprod sort topk "
            "_softmax _log_softmax _softmax_backward_data _log_softmax_backward_data "
            "native_layer_norm native_dropout native_dropout_backward gelu gelu_backward silu "
            "silu_backward elu leaky_relu softplus hardtanh hardswish hardsigmoid mish threshold "
            "threshold_backward mse_loss mse_loss_backward smooth_l1_loss huber_loss "
            "binary_cross_entropy floor_divide "},
    {WHOLE | MOVES, " clone _to_copy where masked_fill cat nan_to_num flip roll "},
    {WHOLE | MOVES | OVERWRITES, " copy "},
    {WHOLE | OVERWRITES, " fill zero normal uniform random bernoulli exponential geometric cauchy "
                         "log_normal arange linspace logspace "},
    {USES, " cudnn_convolution cudnn_convolution_transpose _conv_depthwise2d avg_pool2d "
           "max_pool2d_with_indices _adaptive_avg_pool2d native_group_norm nll_loss_forward "
           "index_add scatter_add "},
    {RAGGED, " _grouped_mm _scaled_grouped_mm _scaled_grouped_mm_v2 "},
};
// clang-format on

struct LdcSchema {
    const char *name;
    unsigned traits;
    size_t count;
    const char *parameters[];
};

static void clear_table(void *table)
{
    g_hash_table_unref(*(GHashTable **)table);
}

static const LdcStateClass table_class = {sizeof(GHashTable *), clear_table};

bool ldc_schema_is_trusted(const LdcSchema *schema)
{
    return g_str_has_prefix(schema->name, "aten::");
}

static unsigned find_traits(const char *name, uint64_t tags)
{
    name += strlen("aten::");
    bool is_foreach = g_str_has_prefix(name, "_foreach_");
    name += is_foreach ? strlen("_foreach_") : 0;
    g_autofree char *word =
        g_strdup_printf(" %.*s ", (int)strlen(name) - g_str_has_suffix(name, "_"), name);
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++) {
        if (strstr(families[i].names, word))
            return families[i].traits;
    }
    return is_foreach || tags & (TRACE_SCHEMA_POINTWISE | TRACE_SCHEMA_REDUCTION) ? WHOLE : 0;
}

void ldc_schemas_take(LdcProcess *process, const LdcRecord *record)
{
    GHashTable **table = ldc_states_get(&process->states, &table_class);
    if (!*table)
        *table = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_auto(GStrv) names = g_strsplit(record->as.schema.parameters, ",", UINT16_MAX);
    size_t count = g_strv_length(names);
    LdcSchema *schema = g_malloc(sizeof *schema + count * sizeof *schema->parameters);
    *schema = (LdcSchema){g_intern_string(record->as.schema.name), 0, count};
    if (ldc_schema_is_trusted(schema))
        schema->traits = find_traits(schema->name, record->as.schema.tags);
    for (size_t i = 0; i < count; i++)
        schema->parameters[i] = g_intern_string(names[i]);
    g_hash_table_insert(*table, LDC_KEY(record->as.schema.number), schema);
}

const LdcSchema *ldc_schemas_find(const LdcProcess *process, uint64_t number)
{
    GHashTable *const *table = ldc_states_find(&process->states, &table_class);
    return table ? g_hash_table_lookup(*table, LDC_KEY(number)) : NULL;
}

const char *ldc_schema_name(const LdcSchema *schema)
{
    return schema->name;
}

const char *ldc_schema_parameter(const LdcSchema *schema, size_t index)
{
    return index < schema->count ? schema->parameters[index] : g_intern_static_string("?");
}

// A tensor whose address the kernel is not given may serve only as a shape, or another of the
// operator's launches touches it. An output after the first may be left alone, as a seed is. So may
// a mutable argument after the first, as a fused optimizer's gradients are. The table does not hold
// beside a sparse tensor.
void ldc_schema_apply(const LdcSchema *schema, const LdcOperandUse *use, LdcOperand *operand)
{
    unsigned traits = use->is_beside_unlisted ? 0 : schema->traits, form = use->operand.form;
    bool is_mutable = form & TRACE_OPERAND_MUTABLE, is_output = form & TRACE_OPERAND_OUTPUT;
    if (!ldc_schema_is_trusted(schema)) {
        operand->shares[LDC_READ] = is_output ? LDC_SHARE_NONE : LDC_SHARE_ANY;
        operand->shares[LDC_WRITE] = is_output || is_mutable ? LDC_SHARE_ANY : LDC_SHARE_NONE;
        return;
    }
    LdcShare share = !use->is_passed && !(traits & PRODUCT) ? LDC_SHARE_ANY
                     : traits & WHOLE                       ? LDC_SHARE_ALL
                     : is_output && !use->is_first_output   ? LDC_SHARE_ANY
                                                            : LDC_SHARE_SOME;
    if (is_output || is_mutable)
        operand->shares[LDC_WRITE] = is_mutable && use->operand.parameter ? LDC_SHARE_ANY : share;
    operand->is_filled = (is_output && use->is_first_output && !(traits & RAGGED)) ||
                         ((is_output || is_mutable) && traits & WHOLE && !(traits & MOVES)) ||
                         (is_mutable && traits & OVERWRITES);
    if (is_output || (is_mutable && traits & OVERWRITES) ||
        (traits & PRODUCT && use->is_multiplied_by_0))
        return;
    operand->shares[LDC_READ] = is_mutable && !(traits & (WHOLE | USES)) ? LDC_SHARE_ANY : share;
    operand->is_used = traits & (WHOLE | USES) && !(traits & MOVES);
}
