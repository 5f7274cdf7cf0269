import os

assert os.environ["CUDA_VISIBLE_DEVICES"] == "41,42"
assert os.environ["TRITON_CACHE_DIR"].startswith(os.environ["TEST_TMPDIR"])
