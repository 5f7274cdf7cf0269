"""The versions of the frameworks that are tested."""

TORCH = ["torch==2.14.1", "torchvision==0.29.1"]
REQUIREMENTS = {
    "torch": TORCH,
    "triton": TORCH,
    "jax": [
        "jax==0.10.2",
        "jax-cuda13-plugin[with-cuda]==0.10.2",
        # The plugin sets only lower bounds. These are torch's versions, which saves gigabytes.
        "cuda-toolkit[cublas,crt,cudart,cufft,cupti,cusolver,cusparse,nvcc,nvrtc,nvvm]==13.0.3",
        "nvidia-cudnn-cu13==9.24.0.43",
        "nvidia-nccl-cu13==2.30.7",
        "nvidia-nvshmem-cu13==3.4.5",
    ],
    "cupy": [
        "cupy-cuda13x==14.2.0",
        "cuda-toolkit[cublas,cudart,cufft,curand,cusolver,cusparse,nvrtc]==13.0.3",
    ],
    "tensorflow": ["tensorflow[and-cuda]==2.22.1"],
    "onnxruntime": [
        "onnxruntime-gpu[cuda,cudnn]==1.32.0",
        "cuda-toolkit[cublas,cudart,cufft,curand,nvrtc]==13.0.3",
        "nvidia-cudnn-cu13==9.24.0.43",
    ],
    "numba": ["numba==0.68.1", "numba-cuda[cu13]==0.30.4", "cuda-toolkit==13.0.3"],
}
