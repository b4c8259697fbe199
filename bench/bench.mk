# Included by the Makefile. Installing CDK's handler needs npm.

BENCH_PEERS := .tools/bench
CDK_VERSION := 2.278.0
CDK_HANDLER := package/custom-resource-handlers/dist/aws-s3/notifications-resource-handler/index.py

.PHONY: bench bench-peers

# The benchmark serves the TLS that it times, so it is a release build too.
bench: bench-peers build ## Time the provider beside its peers; BENCH_FLAGS go to the benchmark
	cargo run --locked --release -p cfnkit-bench -- \
		target/lambda/cfnkit-provider/bootstrap --peers $(BENCH_PEERS) $(BENCH_FLAGS)

bench-peers: $(BENCH_PEERS)/venv/installed $(BENCH_PEERS)/cdk/index.py

# Not the tools' environment: boto3 imports optional packages that it finds there, which would slow the peers.
$(BENCH_PEERS)/venv/installed: bench/peers/requirements.txt
	$(PYTHON) -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet -r $<
	touch $@

$(BENCH_PEERS)/cdk/index.py: bench/bench.mk
	mkdir -p $(@D)
	cd $(@D) && npm pack --loglevel error aws-cdk-lib@$(CDK_VERSION)
	tar -xzmf $(@D)/aws-cdk-lib-$(CDK_VERSION).tgz -C $(@D) --strip-components 5 $(CDK_HANDLER)
	rm $(@D)/aws-cdk-lib-$(CDK_VERSION).tgz
