from tests.trainers.skill.fixtures import arm_model

__all__ = ["arm_model"]
