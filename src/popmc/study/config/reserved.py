"""The names that popmc's own results use, which a config cannot give to anything else."""

SIZE_METHODS = ("averaged", "hierarchical", "best-bic", "independence")
HISTORY_METHODS = ("skyline", "constant", "exponential")
MOMENT_METHODS = ("watterson", "tajima")
"""Estimators of θ from one summary statistic. They have an interval, but no surface."""

MEASURES = frozenset(
    """
    failure mean_estimate bias estimate_se estimate_rmse relative_bias relative_estimate_rmse
    rmse_log_ratio median_ratio ratio_q10 ratio_q90 no_estimate coverage bias_eliminated_coverage
    interval_width open_interval relative_precision median_rhat rejection
    bias_log bias_likelihood median_error error_q10 error_q90 rmse median_absolute_error
    median_absolute_error_likelihood relative_rmse relative_median_absolute_error falls_short
    empirical_se model_se se_coverage reliable median_ess median_pareto_k pareto_k_q10 pareto_k_q90
    weight_moment weight_moment_q10 weight_moment_q90 exact_weight_moment wrong ess_passes_wrong
    pareto_passes_wrong both_pass_wrong reliable_passes_wrong wrong_if_reliable
    """.split()  # noqa: SIM905
)

COLUMNS = frozenset(
    """
    scenario condition factors model n theta true_theta sites loci segregating alleles kappa rates
    frequencies matrix growth gamma_shape recombination demography samples data population capture
    interactions fit misspecified true_value reference_theta has_truth moments examples datasets
    seeds title tags root_seed format_version method theta0 draws round dataset seed parameter truth
    estimate lower upper failure measure mcse mc_lower mc_upper replicates failed loglik se absolute
    source check_z confirmed error ess pareto_k reliable runs cpu_seconds total_cpu_seconds message
    heterogeneity class_proportion covariate_levels covariate_effect count label level
    position site_count test_constant_size times growth_range
    """.split()  # noqa: SIM905
)
"""The columns of the tables and the keys of a design, which a simulator's parameters would hide."""
